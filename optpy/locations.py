"""Reads and combines locations. A layer of a model is a name location."""

from collections.abc import Iterable, Iterator

from optpy.bindings import ir

# Keeps a long chain of merges from growing quadratically.
MOST_FUSED = 128


def parts(location: ir.Location) -> Iterator[ir.Location]:
    """The name and file locations within `location`, the most telling first."""
    pending = [location]
    while pending:
        part = pending.pop()
        if isinstance(part, ir.FusedLoc):
            pending += reversed(part.locations)
        elif isinstance(part, ir.CallSiteLoc):
            pending += [part.caller, part.callee]
        elif isinstance(part, ir.NameLoc):
            yield part
            pending.append(part.child_loc)
        elif isinstance(part, ir.FileLineColLoc):
            yield part


def call_sites(location: ir.Location) -> Iterator[ir.Location]:
    """The calls through which the code at `location` was inlined, the innermost first."""
    pending = [(location, False)]
    while pending:
        part, is_call = pending.pop()
        if isinstance(part, ir.CallSiteLoc):
            pending += [(part.caller, True), (part.callee, is_call)]
        elif is_call:
            yield part


def layer_names(location: ir.Location) -> list[str]:
    """The names that `location` carries, each once."""
    names = (part.name_str for part in parts(location) if isinstance(part, ir.NameLoc))
    return list(dict.fromkeys(names))


def first_layer(location: ir.Location) -> str:
    """The first name that `location` carries, or nothing."""
    return next((part.name_str for part in parts(location) if isinstance(part, ir.NameLoc)), "")


def fuse(locations: Iterable[ir.Location]) -> ir.Location:
    """One location that stands for all of `locations`, of which there is at least one."""
    members = list(locations)
    context = members[0].context
    fused = ir.Location.fused(members, context=context)
    if isinstance(fused, ir.FusedLoc) and len(members := fused.locations) > MOST_FUSED:
        half = MOST_FUSED // 2
        return ir.Location.fused(members[:half] + members[-half:], context=context)
    return fused
