"""A pipeline as a tree: nests of steps, with every name resolved and every option checked."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias

from optpy.errors import Error, blame, suggestion
from optpy.options import OptionError
from optpy.pass_types import NamedPipeline, Pass
from optpy.pipeline import native
from optpy.pipeline.text import MAX_DEPTH, Element, nested, parse, with_options
from optpy.registry import DIALECTS, PASSES

MODULE, ANY = "builtin.module", "any"
_MOST_RECURSIONS = 8  # a pipeline may include itself with other options


class Step:
    """One use of a pass. `stages` are the named pipelines that it came from, outermost first."""

    def __init__(
        self, name: str, options: str, stages: tuple[str, ...], python: type[Pass] | None = None
    ) -> None:
        self.name = name
        self.options = options
        self.text = with_options(name, options)
        self.stages = stages
        self.python = python
        known = native.table().passes.get(name, {"title": name, "anchor": MODULE})
        self.title = python.__name__ if python else known["title"]
        self.anchor = python.anchor if python else known["anchor"]
        self.required = python.required if python else native.is_required(name)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def spelt_out(self) -> str:
        """As MLIR shows it, with every default. Some passes act on whether an option was given,
        so this text is for reading: `text` is the one that replays."""
        if self.python or self.name in native.INDIVISIBLE_PIPELINES:
            return str(self)
        return native.spelt_out(self.name, self.options)

    def is_among(self, names: frozenset[str]) -> bool:
        """Whether `names` holds this pass, or a named pipeline that it is part of."""
        return self.name in names or not names.isdisjoint(self.stages)


class Nest:
    """Steps and further nests, run in order on each op that `anchor` names."""

    def __init__(self, anchor: str) -> None:
        self.anchor = anchor
        self.children: list[Node] = []

    def __str__(self) -> str:
        return nested([self.anchor], ",".join(map(str, self.children)))

    def steps(self) -> Iterator[Step]:
        for child in self.children:
            yield from child.steps() if isinstance(child, Nest) else [child]

    def add(self, node: "Node") -> None:
        """Appends `node`. As in MLIR, neighbouring nests on one kind of op become one."""
        if isinstance(node, Step):
            self.children.append(node)
            return
        neighbours = takewhile(_is_named_nest, reversed(self.children))
        target = next((nest for nest in neighbours if nest.anchor == node.anchor), None)
        if not isinstance(target, Nest):
            self.children.append(target := Nest(node.anchor))
        for child in node.children:
            target.add(child)

    def walks(self) -> "list[Step | list[Nest]]":
        """The children, with neighbouring nests that share one walk over the ops put together."""
        walks: list[Step | list[Nest]] = []
        for child in self.children:
            last = walks[-1] if walks else None
            if isinstance(child, Step):
                walks.append(child)
            elif isinstance(last, list) and _is_named_nest(last[0]) and _is_named_nest(child):
                last.append(child)
            else:
                walks.append([child])
        return walks


Node: TypeAlias = Step | Nest


def _is_named_nest(node: Node) -> bool:
    """No op matches two such nests, so their order among themselves does not matter."""
    return isinstance(node, Nest) and node.anchor != ANY


def build(elements: list[Element], anchor: str, implicit: bool) -> Nest:
    """The nest on `anchor`. If `implicit`, a pass for another kind of op gets a nest of its own."""
    nest = Nest(anchor)
    for element in elements:
        _add(nest, element, (), implicit)
    return nest


def is_known(name: str) -> bool:
    """Whether `name` is a pass or a named pipeline, in Python or native."""
    return is_native(name) or PASSES.get(name) is not None


def all_names() -> list[str]:
    return [*native.table().passes, *native.table().pipelines, *PASSES.all()]


def python_kind(name: str) -> type[Pass] | type[NamedPipeline] | None:
    """The class that `name` stands for. A native name is never a reason to import anything."""
    return PASSES.defined.get(name) if is_native(name) else PASSES.get(name)


def is_native(name: str) -> bool:
    return name in native.table().passes or name in native.table().pipelines


def known_passes(names: str | Iterable[str]) -> frozenset[str]:
    """The names, each of which must be that of a pass or a named pipeline."""
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if not is_known(name):
            raise Error(_unknown_pass(name))
    return frozenset(listed)


def _unknown_pass(name: str) -> str:
    hint = suggestion(name, all_names()) or "; --list-passes shows them all"
    return f"'{name}' does not refer to a registered pass or pass pipeline{hint}"


def check_anchor(element: Element) -> None:
    name, anchors = element.name, native.table().anchors
    if name == ANY or name in anchors:
        return
    from optpy.define.traits import Isolated

    dialect = DIALECTS.get(name.partition(".")[0])
    ops = dialect.ops.values() if dialect else []
    anchors = anchors + [op.OPERATION_NAME for op in ops if Isolated in op.schema.traits]
    if name not in anchors:
        of_dialect = [anchor for anchor in anchors if anchor.startswith(f"{name}.")]
        hint = suggestion(name, of_dialect) or suggestion(name, [*anchors, ANY])
        if is_known(name):
            hint = "; the options of a pass go in braces"
        problem = "an anchor is an op that is isolated from above"
        raise element.error(f"'{name}' is not an op that passes can run on: {problem}{hint}")


def _add(nest: Nest, element: Element, stages: tuple[str, ...], implicit: bool) -> None:
    if element.children is not None:
        check_anchor(element)
        inner = Nest(element.name)
        for child in element.children:
            _add(inner, child, stages, implicit=False)
        nest.add(inner)
        return
    name, kind = element.name, python_kind(element.name)
    if not is_known(name):
        raise element.error(_unknown_pass(name))
    if kind is None:
        _add_native(nest, element, stages, implicit)
        return
    try:
        instance = kind.from_text(element.options)
        listed = instance.passes() if isinstance(instance, NamedPipeline) else []
        texts = [listed] if isinstance(listed, str) else list(listed)
    except OptionError as error:
        raise element.option_error(f"'{name}': {error.message}", error.offset) from None
    except Exception as exception:
        raise blame(exception, f"setting up '{name}'") from exception
    if isinstance(instance, Pass):
        try:
            check_anchor(element._replace(name=instance.anchor))
        except Error as error:
            raise error.note(f"that is the 'anchor=' of {kind.__qualname__}") from None
        step = Step(name, instance.options_text(), stages, type(instance))
        _place(nest, step, element, implicit)
    else:
        _expand(nest, element, texts, stages)


def _add_native(nest: Nest, element: Element, stages: tuple[str, ...], implicit: bool) -> None:
    name, options = element.name, element.options
    divisible = name in native.table().pipelines and name not in native.INDIVISIBLE_PIPELINES
    try:
        text = native.spelt_out(name, options) if options or divisible else ""
    except ValueError as refusal:
        raise _native_option_error(element, str(refusal)) from None
    if divisible:
        _expand(nest, element, [",".join(map(_without_defaults, parse(text)))], stages)
    else:
        _place(nest, Step(name, options, stages), element, implicit)


def _native_option_error(element: Element, reason: str) -> Error:
    culprit = re.search(r"(?:no such option |for the --?)([^\s:]+)", reason)
    option = culprit[1] if culprit else ""
    if reason.startswith("no such option"):
        reason = f"no such option '{option}'{suggestion(option, native.defaults(element.name))}"
    offset = max(element.options.find(option), 0)
    return element.option_error(f"'{element.name}': {reason}", offset)


def _without_defaults(element: Element) -> str:
    if element.children is not None:
        return nested([element.name], ",".join(map(_without_defaults, element.children)))
    defaults = {f"{name}={value}" for name, value in native.defaults(element.name).items()}
    kept = [option for option in element.options.split() if option not in defaults]
    return with_options(element.name, " ".join(kept))


def _expand(nest: Nest, element: Element, texts: list[str], stages: tuple[str, ...]) -> None:
    if stages.count(element.name) > _MOST_RECURSIONS or len(stages) > MAX_DEPTH:
        raise element.error(f"the pipeline '{element.name}' includes itself without end")
    contents = Nest(MODULE)
    try:
        for text in texts:
            for child in parse(text):
                _add(contents, child, (*stages, element.name), implicit=True)
    except Error as error:
        raise error if stages else error.note(f"in the pipeline '{element.name}'") from None
    for node in contents.children:
        _place(nest, node, element, implicit=False)


def _place(nest: Nest, node: Node, element: Element, implicit: bool) -> None:
    """Adds a step, or a part of a named pipeline, where it is able to run."""
    if isinstance(node, Nest):
        # A pipeline of function passes may stand in a nest on functions.
        same = node.anchor == nest.anchor != MODULE
        if not same and nest.anchor.endswith(".func"):
            raise element.error(_misplaced(element.name, MODULE, nest.anchor))
        for part in node.children if same else [node]:
            nest.add(part)
    elif ANY in (node.anchor, nest.anchor) or node.anchor == nest.anchor:
        nest.add(node)
    elif implicit:
        inner = Nest(node.anchor)
        inner.add(node)
        nest.add(inner)
    else:
        raise element.error(_misplaced(element.name, node.anchor, nest.anchor))


def _misplaced(name: str, wanted: str, found: str) -> str:
    advice = "move it out of this nest" if wanted == MODULE else f"write {wanted}({name})"
    return f"'{name}' runs on '{wanted}', not on '{found}': {advice}"
