"""The first lines of loops and functions. Each gives None for an op that it cannot express."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from optpy.generic import hints, text
from optpy.generic.reading import type_list
from optpy.generic.tree import SEGMENTS, Node, Value
from optpy.script import affine, gpu, keywords, syntax
from optpy.script.printing.names import clean
from optpy.script.printing.writer import INDENT, Writer
from optpy.script.types import write_type

_BINDING_NAMES = {attribute: name for name, attribute in gpu.BINDINGS.items()}
_FORALL_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


@dataclass
class Iteration:
    """What a `for` runs over, and the first values of what it carries."""

    code: str
    carried: Sequence[Value] = ()


def iteration(writer: Writer, node: Node) -> Iteration | None:
    body = node.regions[0][0]
    terminator = body.nodes[-1]
    if terminator.signature.attributes or writer.plan.is_tangled(terminator):
        return None
    count = len(body.arguments)
    match node.signature.name:
        case "scf.for":
            bounds = _bounds(*writer.expressions(node.operands[:3]))
            return Iteration(_call(writer, "range", bounds, node), node.operands[3:])
        case "affine.for":
            return _affine_iteration(writer, node)
        case "scf.parallel" if not node.results:
            columns = [writer.expressions(node.operands[axis::count]) for axis in range(count)]
            ranges = [f"range({', '.join(_bounds(*column))})" for column in columns]
            return Iteration(_call(writer, "parallel", ranges, node, SEGMENTS))
        case "scf.forall" if count and not node.results and not terminator.regions[0][0].nodes:
            return _forall_iteration(writer, node)
    return None


def _bounds(lower: str, upper: str, step: str) -> list[str]:
    if step != "1":
        return [lower, upper, step]
    return [upper] if lower == "0" else [lower, upper]


def _call(writer: Writer, callee: str, arguments: list[str], node: Node, *shown: str) -> str:
    """Adds the op's attributes, and those of its properties that the arguments do not show."""
    others = {k: v for k, v in node.signature.properties.items() if k not in shown}
    extras = writer.attributes.keywords(others, node.signature.attributes)
    return f"{callee}({', '.join([*arguments, *extras])})"


def _forall_iteration(writer: Writer, node: Node) -> Iteration:
    properties = node.signature.properties
    dynamic = iter(writer.expressions(node.operands))
    rows = [
        [
            next(dynamic) if bound == text.DYNAMIC else bound
            for bound in text.split_array(properties[name], "i64") or []
        ]
        for name in _FORALL_BOUNDS
    ]
    arguments = [f"range({', '.join(_bounds(*column))})" for column in zip(*rows, strict=True)]
    shown = [SEGMENTS, *_FORALL_BOUNDS]
    mapping = text.split(properties.get("mapping", "[]")[1:-1])
    if mapping and all(each in _BINDING_NAMES for each in mapping):
        bindings = [syntax.write_string(_BINDING_NAMES[each]) for each in mapping]
        arguments.append(f"bind=[{', '.join(bindings)}]")
        shown.append("mapping")
    return Iteration(_call(writer, "forall", arguments, node, *shown))


def _affine_iteration(writer: Writer, node: Node) -> Iteration | None:
    properties = node.signature.properties
    bound_count = len(node.operands) - len(node.results)
    operands = writer.expressions(node.operands[:bound_count])
    bounds = []
    for name, several in ("lowerBoundMap", "max"), ("upperBoundMap", "min"):
        map = writer.meta.entries.get(properties[name], properties[name])
        results = affine.write_map(map, operands)
        if not results:
            return None
        bounds.append(results[0] if len(results) == 1 else f"{several}({', '.join(results)})")
    arguments = _bounds(bounds[0], bounds[1], properties["step"].removesuffix(" : index"))
    shown = (SEGMENTS, "lowerBoundMap", "upperBoundMap", "step")
    bounded = _call(writer, "range", arguments, node, *shown)
    return Iteration(f"affine({bounded})", node.operands[bound_count:])


def launch(writer: Writer, node: Node) -> str | None:
    if node.signature.properties.get(SEGMENTS) != gpu.LAUNCH_SEGMENTS or node.results:
        return None
    sizes = writer.expressions(node.operands)
    arguments = [f"gridDim=({', '.join(sizes[:3])})", f"blockDim=({', '.join(sizes[3:])})"]
    return _call(writer, "launch", arguments, node, SEGMENTS)


def write_def(writer: Writer, node: Node) -> bool:
    """Writes a function's decorator and `def`, if its name is a string."""
    properties = dict(node.signature.properties)
    dotted = keywords.dotted_name(node.signature.name)
    if not dotted or not text.is_string(properties["sym_name"]):
        return False
    name = text.unquote(properties["sym_name"])
    if syntax.is_identifier(name):
        del properties["sym_name"]
    else:
        name = clean(name)

    (region,) = node.regions
    inputs, outputs = _function_type(properties["function_type"])
    arguments = (
        region[0].arguments if region else [Value("", type, node.location) for type in inputs]
    )
    if properties["function_type"].startswith("(") and inputs == tuple(a.type for a in arguments):
        del properties["function_type"]
    else:
        outputs = ()
    input_attributes = _take_attributes(node, properties, "arg_attrs", len(arguments))
    output_attributes = _take_attributes(node, properties, "res_attrs", len(outputs))

    parameters = []
    for argument, attributes in zip(arguments, input_attributes, strict=True):
        writer.name_argument(argument, node, hints.attribute_name(attributes) or "arg")
        annotation = _annotation(writer, argument.type, attributes)
        parameters.append(f"{writer.spelling[argument]}: {annotation}")
    returned = [_annotation(writer, *each) for each in zip(outputs, output_attributes, strict=True)]
    returns = returned[0] if len(returned) == 1 else syntax.write_tuple(returned)
    ending = f"){f' -> {returns}' if returned else ''}:{'' if region else ' ...'}"

    writer.blank_line()
    extras = writer.attributes.keywords(properties, node.signature.attributes)
    if extras or dotted != "func.func":
        writer.line(f"@{dotted}({', '.join(extras)})")
    whole = f"def {name}({', '.join(parameters)}{ending}"
    if not arguments or writer.fits(whole + writer.comment(node.location, arguments)):
        writer.line(whole, node.location, arguments)
        return True
    writer.line(f"def {name}(", node.location)
    for argument, parameter in zip(arguments, parameters, strict=True):
        writer.line(f"{INDENT}{parameter},{writer.comment(node.location, [argument])}")
    writer.line(ending)
    return True


@lru_cache(maxsize=1024)
def _function_type(type: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if not type.startswith("("):
        return (), ()
    inputs, _, outputs = text.split(type, " ")
    return type_list(inputs), type_list(outputs)


def _take_attributes(
    node: Node, properties: dict[str, str], which: str, count: int
) -> list[dict[str, str]]:
    """Moves `arg_attrs` or `res_attrs` out of the properties, if annotations can carry them."""
    attributes = hints.argument_attributes(node.signature, which) if which in properties else []
    if len(attributes) != count or not any(attributes):
        return [{}] * count
    del properties[which]
    return attributes


def _annotation(writer: Writer, type: str, attributes: dict[str, str]) -> str:
    if not attributes:
        return write_type(type)
    return f"Annotated[{write_type(type)}, {writer.attributes.dictionary(attributes)}]"
