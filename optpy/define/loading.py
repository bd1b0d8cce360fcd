"""Defines a dialect's declarations in a context, through IRDL.

IRDL is told only how many operands, results, regions and parameters there are. All other checks
are in Python, where a message can name the field.
"""

from functools import cache
from itertools import groupby
from typing import Any

from optpy.bindings import extension, ir, submodule
from optpy.context import Context
from optpy.define.dialect import Dialect
from optpy.define.effects import attach_purity
from optpy.define.ops import Op
from optpy.define.parametric import Parametric
from optpy.define.schema import Group, types_of
from optpy.define.traits import Isolated, NoTerminator, Pure, Terminator
from optpy.define.verifier import checks_of, report
from optpy.errors import Error
from optpy.registry import DIALECTS

# IRDL wants one type for all values of a variadic field. So a flexible list is declared as many
# fields, one for each run of equal types, and their sizes stand on the op while it is verified.
MOST_TYPE_RUNS = 256

_NATIVE_TRAITS = {
    Isolated: ir.IsIsolatedFromAboveTrait,
    Terminator: ir.IsTerminatorTrait,
    NoTerminator: ir.NoTerminatorTrait,
}


def load(dialect: Dialect, context: Context) -> None:
    # After a redefinition, a context that has the old definitions keeps them in MLIR's tables.
    known = {_label(kind) for kind in context.definitions}
    kinds: list[Any] = [*dialect.types.values(), *dialect.attributes.values()]
    kinds += dialect.ops.values()
    new = [kind for kind in kinds if _label(kind) not in known]
    context.python_dialects[dialect.name] = dialect
    context.definitions.update(kinds)
    if new:
        text = f"irdl.dialect @{dialect.name} {{\n{''.join(map(_irdl, new))}}}"
        with context, context.reporting():
            submodule("_mlir_libs._mlirDialectsIRDL").load_dialects(ir.Module.parse(text))
            for kind in new:
                (_equip_op if issubclass(kind, Op) else _equip_parametric)(kind)
    if dialect.ops:
        import optpy.rewriting.native  # noqa: F401


def _label(kind: Any) -> tuple[str, str]:
    if issubclass(kind, Op):
        return "operation", kind.OPERATION_NAME
    return "type" if issubclass(kind, ir.Type) else "attribute", kind.full_name


@cache
def _irdl(kind: Any) -> str:
    # As text, which is cached across contexts and parses far faster than it could be built.
    keyword, name = _label(kind)
    if issubclass(kind, Op):
        schema = kind.schema
        body = _clause("operands", _arities(schema.operand_group))
        body += _clause("results", _arities(schema.result_group))
        body += _clause("regions", [""] * len(schema.regions), "irdl.region")
    else:
        body = _clause("parameters", [""] * len(kind.parameters))
    return f'irdl.{keyword} @"{name.partition(".")[2]}" {{\n{body}}}\n'


def _clause(keyword: str, arities: list[str], constraint: str = "irdl.any") -> str:
    names = [f"{keyword}{index}" for index in range(len(arities))]
    entries = ", ".join(f"{name}: {a} %{name}" for name, a in zip(names, arities, strict=True))
    values = "".join(f"%{name} = {constraint}\n" for name in names)
    return f"{values}irdl.{keyword}({entries})\n" if names else ""


def _arities(group: Group) -> list[str]:
    if not _uses_runs(group):
        return [field.arity for field in group.fields]
    return ["variadic"] * (MOST_TYPE_RUNS if group.variadic else len(group.fields))


def _uses_runs(group: Group) -> bool:
    return group.variadic or group.flexible > 1


def _equip_op(kind: type[Op]) -> None:
    name, schema = kind.OPERATION_NAME, kind.schema
    for trait in schema.traits & _NATIVE_TRAITS.keys():
        _NATIVE_TRAITS[trait].attach(name)
    if Pure in schema.traits:
        attach_purity(name, bool(schema.regions))
    ir.DynamicOpTrait.attach(name, _verifier(kind))  # type: ignore[arg-type]


@cache
def _verifier(kind: Any) -> type:
    checks = checks_of(kind)
    groups = [g for g in (kind.schema.operand_group, kind.schema.result_group) if _uses_runs(g)]

    def verify_invariants(op: Op) -> bool:
        try:
            with op.location:  # makes the context current too, for checks that build types
                for check in checks if type(op) is kind else checks_of(type(op)):
                    if check(op) is False:
                        raise Error("is refused by its 'check': say why with 'require'")
            for group in groups:
                _state_runs(op, group)
        except Exception as exception:
            report(exception, op)
            return False
        return True

    def verify_region_invariants(op: Op) -> bool:
        for group in groups:
            del op.attributes[f"{group.role}SegmentSizes"]
        return True

    hooks = [verify_invariants, verify_region_invariants] if groups else [verify_invariants]
    return type("Verifier", (), {hook.__name__: staticmethod(hook) for hook in hooks})


def _state_runs(op: Op, group: Group) -> None:
    sizes = [len(list(run)) for _, run in groupby(types_of(getattr(op, f"{group.role}s")))]
    if len(sizes) > MOST_TYPE_RUNS:
        raise Error(f"has {group.role}s whose type changes more than {MOST_TYPE_RUNS} times")
    sizes += [0] * (len(_arities(group)) - len(sizes))
    op.attributes[f"{group.role}SegmentSizes"] = ir.DenseI32ArrayAttr.get(sizes, op.context)


def _equip_parametric(kind: type[Parametric]) -> None:
    def cast(native: Any) -> Any:
        # Type ids are addresses, which another context's definitions may reuse.
        dynamic = kind.native(native)
        name = dynamic.type_name if issubclass(kind, ir.Type) else dynamic.attr_name
        if name != kind.full_name:
            return dynamic
        dialect = DIALECTS.defined[kind.dialect.name]  # which a notebook may have redefined
        table: Any = dialect.types if issubclass(kind, ir.Type) else dialect.attributes
        return table.get(name.partition(".")[2], kind).wrap(dynamic)

    extension.register_type_caster(kind.native.lookup_typeid(kind.full_name), replace=True)(cast)
