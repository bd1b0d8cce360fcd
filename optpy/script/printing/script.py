"""Lays out a whole script: the version, the module, its continuations and `meta`."""

from optpy.generic.tree import Node, Tree, run
from optpy.script.printing.statements import Statements
from optpy.script.printing.writer import Writer
from optpy.script.syntax import VERSION

MODULE = "builtin.module"


def write_script(tree: Tree, locations: bool, valid: bool) -> tuple[str, list[str]]:
    """The script up to `meta`, and the lines of that section's entries."""
    (root,) = tree.nodes
    writer = Writer(tree, locations, valid)
    writer.line(f"script_version = {VERSION}")
    statements = Statements(writer)
    if valid and root.signature.name == MODULE:
        _write_module_line(writer, root)
        writer.blank_line()
        run(statements.region(root, root.regions[0]))
    else:
        writer.blank_line()
        run(statements.block([root]))
    script = "\n".join("".join(part).rstrip("\n") + "\n" for part in writer.parts)
    return script, writer.meta.lines(script)


def _write_module_line(writer: Writer, module: Node) -> None:
    """The outermost module adds no indentation, and is implied wherever it is in MLIR's text."""
    extras = writer.attributes.keywords(module.signature.properties, module.signature.attributes)
    holds_one_module = [node.signature.name for node in module.regions[0][0].nodes] == [MODULE]
    if extras or writer.locations or holds_one_module:
        writer.line(f"module({', '.join(extras)})", module.location)
    writer.enclosing = module.location
