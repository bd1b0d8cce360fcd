"""When an op of the `llvm` dialect has no defined result. All higher ops come down to these."""

from collections.abc import Iterator

from optpy import Value, after, before
from optpy.bindings import ir
from optpy.runtime.check.callbacks import integer
from optpy.upstream import llvm

_SHIFTS = ("llvm.shl", "llvm.lshr", "llvm.ashr")
_WRAPPING = ("llvm.add", "llvm.sub", "llvm.mul", "llvm.shl", "llvm.trunc")
_REMAINDERS = {f"llvm.{sign}{op}": f"llvm.{sign}rem" for sign in "su" for op in ("div", "rem")}
_NAN_OR_INFINITE = 0x207  # as `llvm.is.fpclass` counts
_JUNK = 0x4B  # repeated, it is a large number in every type
_Is = llvm.ICmpPredicate


def undefined(op: ir.OpView) -> list[tuple[Value, str]]:
    """Builds each condition under which `op` is undefined, and says what it then does.

    It also makes `op` safe to run in those cases.
    """
    found: list[tuple[Value, str]] = []
    if op.operation.name in _REMAINDERS:
        with before(op):
            found += _bad_division(op)
    if op.results:
        with after(op):
            found += [*_out_of_range(op), *_broken_promises(op)]
    return found


def fill_with_junk(op: ir.OpView) -> None:
    """A result that rests on new memory or on poison then differs from that of a plain run."""
    name = op.operation.name
    if name in ("llvm.mlir.poison", "llvm.mlir.undef"):
        if isinstance(_element(op.result), ir.IntegerType | ir.FloatType):
            with before(op):
                op.result.replace_all_uses_with(_like(op.result, -1))
    elif name == "llvm.alloca" or calls(op, "malloc"):
        with after(op):
            size = op.operands[0]
            if name == "llvm.alloca":
                null, dynamic = llvm.mlir_zero(op.result.type), [-(2**31)]
                end = llvm.getelementptr(null.type, null, [size], dynamic, op.elem_type, None)
                size = llvm.ptrtoint(ir.IntegerType.get_signless(64), end)
            llvm.intr_memset(op.result, integer(_JUNK, 8), size, False)


def calls(op: ir.OpView, name: str) -> bool:
    return op.operation.name == "llvm.call" and getattr(op.callee, "value", None) == name


def _bad_division(op: ir.OpView) -> Iterator[tuple[Value, str]]:
    dividend, divisor = op.operands
    zero, one, ones = (_like(divisor, number) for number in (0, 1, -1))
    is_bad = llvm.icmp(_Is.eq, divisor, zero)
    if op.name.startswith("llvm.s"):
        lowest = _apply("llvm.shl", one, _like(one, _width(one) - 1))
        overflows = llvm.icmp(_Is.eq, dividend, lowest), llvm.icmp(_Is.eq, divisor, ones)
        is_bad = _apply("llvm.or", is_bad, _apply("llvm.and", *overflows))
    op.operands[1] = llvm.select(llvm.freeze(is_bad), one, llvm.freeze(divisor))
    yield is_bad, "a division is by zero, or overflows"


def _out_of_range(op: ir.OpView) -> Iterator[tuple[Value, str]]:
    name, operands = op.operation.name, list(op.operands)
    if name in _SHIFTS:
        count = operands[1]
        yield llvm.icmp(_Is.uge, count, _like(count, _width(count))), "a shift is too long"
    elif name in ("llvm.extractelement", "llvm.insertelement"):
        lanes = _like(operands[-1], operands[0].type.shape[0])
        yield llvm.icmp(_Is.uge, operands[-1], lanes), "a vector has no such element"
    elif name in ("llvm.fptosi", "llvm.fptoui"):
        x, half = operands[0], 2.0 ** (_width(op.result) - 1)
        low, high = (-half, half) if name == "llvm.fptosi" else (-1, 2 * half)
        for beyond, bound in ((llvm.FCmpPredicate.ule, low), (llvm.FCmpPredicate.uge, high)):
            yield llvm.fcmp(beyond, x, _like(x, bound)), "a float does not fit an integer"


def _broken_promises(op: ir.OpView) -> Iterator[tuple[Value, str]]:
    name, operands, attributes = op.operation.name, list(op.operands), op.attributes
    for flag in _no_wrap_flags(op) if name in _WRAPPING else ():
        extend = llvm.sext if flag == "nsw" else llvm.zext
        wide = _with_bits(operands[0], 2 * _width(operands[0]))
        exact, *others = (extend(wide, operand) for operand in operands)
        exact = _apply(name, exact, *others) if others else exact
        wrapped = ir.Operation.create("llvm.trunc", [op.result.type], [exact]).result
        yield llvm.icmp(_Is.ne, exact, extend(wide, wrapped)), f"'{flag}' does not hold"
    if "isExact" in attributes:
        x, by = operands
        if name in _SHIFTS:
            lost = _apply("llvm.xor", x, _apply("llvm.shl", _apply(name, x, by), by))
        else:
            lost = _apply(_REMAINDERS[name], x, by)
        yield llvm.icmp(_Is.ne, lost, _like(x, 0)), "'exact' does not hold"
    if "isDisjoint" in attributes:
        shared = _apply("llvm.and", *operands)
        yield llvm.icmp(_Is.ne, shared, _like(shared, 0)), "'disjoint' does not hold"
    if "nonNeg" in attributes:
        yield llvm.icmp(_Is.slt, operands[0], _like(operands[0], 0)), "'nneg' does not hold"
    flags = str(attributes.get("fastmathFlags")).partition("<")[2]
    if any(flag in flags for flag in ("fast", "nnan", "ninf")):
        del attributes["fastmathFlags"]  # or LLVM would take its word
        for x in (*operands, *op.results):
            if isinstance(_element(x), ir.FloatType):
                is_special = llvm.intr_is_fpclass(_with_bits(x, 1), x, _NAN_OR_INFINITE)
                yield is_special, "fast math meets a NaN or an infinity"


def _no_wrap_flags(op: ir.OpView) -> list[str]:
    flags = text_of(op).partition("overflow<")[2].partition(">")[0]
    return flags.split(", ") if flags else []


def text_of(op: ir.OpView) -> str:
    """The bindings show some flags only in text. Printing `op` itself would number its function."""
    alone = op.operation.clone(ip=False)
    text: str = alone.get_asm(assume_verified=True)
    alone.erase()
    return text


def _apply(name: str, *operands: Value) -> Value:
    return ir.Operation.create(name, [operands[0].type], operands).result


def _element(value: Value) -> ir.Type:
    return value.type.element_type if isinstance(value.type, ir.VectorType) else value.type


def _width(value: Value) -> int:
    return int(_element(value).width)


def _with_bits(value: Value, bits: int) -> ir.Type:
    """The type of as many integers as `value` has elements."""
    element, kind = ir.IntegerType.get_signless(bits), value.type
    return ir.VectorType.get(kind.shape, element) if isinstance(kind, ir.VectorType) else element


def _like(value: Value, number: float) -> Value:
    element = _element(value)
    scalar = (ir.FloatAttr if isinstance(element, ir.FloatType) else ir.IntegerAttr).get
    attribute = scalar(element, number)
    if isinstance(value.type, ir.VectorType):
        attribute = ir.DenseElementsAttr.get_splat(value.type, attribute)
    return llvm.mlir_constant(attribute)
