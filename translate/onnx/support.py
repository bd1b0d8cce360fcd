"""Finds every operator of a model that cannot be imported, so that one message can list them."""

from collections.abc import Mapping, Sequence

from optpy import require
from optpy.translate.onnx import operators  # noqa: F401  (registers the importers)
from optpy.translate.onnx.importers import IMPORTERS
from optpy.translate.onnx.protos import FunctionProto, ModelProto, NodeProto
from optpy.translate.onnx.structure import (
    domain_of,
    initializer_names,
    node_name,
    opsets_of,
    subgraphs,
)

OLDEST_OPSET = 7  # before it, operators broadcast by other rules
ASSURED_OPSET = 29  # every release of onnx that we accept knows it

FunctionKey = tuple[str, str, str]
Unsupported = dict[str, list[str]]  # the names of the nodes of each operator


def local_functions(model: ModelProto) -> dict[FunctionKey, FunctionProto]:
    return {(domain_of(f), f.name, f.overload): f for f in model.functions}


def function_key(node: NodeProto) -> FunctionKey:
    return domain_of(node), node.op_type, node.overload


def operator_name(node: NodeProto) -> str:
    return f"{domain_of(node)}.{node.op_type}".removeprefix(".")


def refusal(node: NodeProto, opsets: Mapping[str, int]) -> str | None:
    """How to name a node's operator if there is neither an importer nor a standard body for it."""
    domain, operator = domain_of(node), node.op_type
    opset = opsets.get(domain, 1)
    direct = (domain, operator) in IMPORTERS
    oldest = 1 if domain else 9 if operator == "Scan" else OLDEST_OPSET
    if direct and opset >= oldest:
        return None
    from optpy.translate.onnx import functions

    if not direct and functions.defining_schema(domain, operator, opset) is None:
        return operator_name(node)
    obsolete = opset < oldest and functions.has_changed(operator, opset, oldest)
    return f"{operator} of opset {opset}" if obsolete else None


def require_known_opset(opset: int) -> None:
    if opset > ASSURED_OPSET:
        from optpy.translate.onnx.functions import NEWEST_OPSET

        newest = f"the installed onnx package knows only up to {NEWEST_OPSET}"
        require(opset <= NEWEST_OPSET, f"the model has opset {opset}, but {newest}")


def find_unsupported(model: ModelProto, in_subgraphs: bool) -> Unsupported:
    functions, opsets = local_functions(model), opsets_of(model.opset_import)
    uncalled = dict(functions)
    found: Unsupported = {}
    varying = {input.name for input in model.graph.input} - set(initializer_names(model.graph))
    bodies: list[tuple[Sequence[NodeProto], Mapping[str, int]]] = [(model.graph.node, opsets)]
    for nodes, versions in bodies:  # grows as calls and subgraphs are met
        for node in nodes:
            key = function_key(node)
            varies = node.op_type not in ("Shape", "Size") and not varying.isdisjoint(node.input)
            if varies:
                varying.update(filter(None, node.output))
            if in_subgraphs:
                bodies += [(body.node, versions) for body in subgraphs(node)]
            if key[:2] in IMPORTERS or key not in functions:
                name = refusal(node, versions)
                if varies and key[:2] in IMPORTERS and IMPORTERS[key[:2]].constant_only:
                    name = f"{operator_name(node)} of data that is not constant"
                if name is not None:
                    found.setdefault(name, []).append(node_name(node))
            elif (function := uncalled.pop(key, None)) is not None:
                bodies.append((function.node, {**opsets, **opsets_of(function.opset_import)}))
    return found


def describe(found: Unsupported) -> str:
    lines = [f"the model has {len(found)} unsupported operator{'s' * (len(found) > 1)}:"]
    for operator, (first, *others) in found.items():
        lines.append(f"  {operator}, in node '{first}'" + f" and {len(others)} more" * bool(others))
    return "\n".join(lines)
