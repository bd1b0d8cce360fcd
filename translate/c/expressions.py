"""The ops of `arith` and `math` as C expressions.

MLIR's integers have no sign, and wrap. An expression here has whichever C type is at hand, and is
cast when an op needs the other; arithmetic is unsigned, since C's signed overflow is undefined.
An f16 is held in a `float`, and rounded after each op.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from optpy.bindings import ir
from optpy.errors import Error
from optpy.translate.c.text import literal

INDEX = "ptrdiff_t"

# How tightly an expression binds. LOOSE stands for all that compilers want in parentheses.
LOOSE, COMPARISON, SUM, PRODUCT, PREFIX, ATOM = range(6)
_LEVELS = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "%": PRODUCT}

_FLOAT_TYPES = {"f16": "float", "f32": "float", "f64": "double"}
_RELATIONS = ("==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">=")  # by arith.cmpi's predicate
_FIRST_UNSIGNED_RELATION = 6
_FLOAT_RELATIONS = {1: "==", 2: ">", 3: ">=", 4: "<", 5: "<=", 13: "!="}
_LIBM_NAMES = {"absf": "fabs", "powf": "pow", "roundeven": "nearbyint"}
LIBM = {
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign"),
    *("cos", "cosh", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "floor", "fma", "fmax", "fmin"),
    *("fmod", "log", "log10", "log1p", "log2", "nearbyint", "pow", "round", "sin", "sinh", "sqrt"),
    *("tan", "tanh", "trunc"),
}


@dataclass(frozen=True)
class Code:
    """A C expression. `number` is its value if it is a literal, and `uncast` what it casts."""

    text: str
    type: str
    level: int = ATOM
    number: float | None = None
    uncast: "Code | None" = None

    def within(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"

    def to(self, c_type: str) -> "Code":
        if c_type == self.type:
            return self
        if self.number is not None and "int" in self.type and "int" in c_type:
            return number(self.number, c_type)
        if self.uncast and c_type.removeprefix("u") == self.type.removeprefix("u"):
            return self.uncast.to(c_type)  # only the sign changes, so one cast will do
        exact = None if self.type in _FLOAT_TYPES.values() else self
        return Code(f"({c_type}){self.within(PREFIX)}", c_type, PREFIX, uncast=exact)

    def signed(self) -> "Code":
        if self.type == "bool":
            return Code(f"-{self.within(ATOM)}", "int8_t", PREFIX)
        return self.to(self.type.removeprefix("u"))

    def unsigned(self) -> "Code":
        return self.to(f"u{self.type}") if self.type.startswith("int") else self


def _width(c_type: str) -> int:
    return int(c_type.removeprefix("u").removeprefix("int").removesuffix("_t"))


def number(value: float, c_type: str) -> Code:
    if "int" in c_type:
        span = 1 << _width(c_type)
        lowest = 0 if c_type.startswith("u") else -span // 2
        value = (int(value) - lowest) % span + lowest
    text = literal(value, c_type)
    return Code(text, c_type, PREFIX if text[0] == "-" else ATOM, value)


def element(kind: ir.Type) -> str:
    """MLIR's name for a scalar type, or for the elements of a vector or memref."""
    return str(kind.element_type if isinstance(kind, ir.ShapedType) else kind)


def value_type(kind: ir.Type) -> str:
    name = element(kind)
    if name in ("i8", "i16", "i32", "i64"):
        return f"int{name[1:]}_t"
    if c_type := {"index": INDEX, "i1": "bool", **_FLOAT_TYPES}.get(name):
        return c_type
    raise Error(f"C has no type for {kind}")


def call(name: str, c_type: str, *arguments: Code) -> Code:
    return Code(f"{name}({', '.join(argument.text for argument in arguments)})", c_type)


def infix(symbol: str, left: Code, right: Code, c_type: str | None = None) -> Code:
    level = _LEVELS.get(symbol, COMPARISON if symbol in _RELATIONS else LOOSE)
    if level == LOOSE:
        needs = (COMPARISON, COMPARISON) if symbol in ("&&", "||") else (PRODUCT, PRODUCT)
    else:
        needs = (max(level, SUM), level + 1)
    text = f"{left.within(needs[0])} {symbol} {right.within(needs[1])}"
    return Code(text, c_type or left.type, level)


def _negated(x: Code) -> Code:
    return Code(f"-{x.within(ATOM)}", x.type, PREFIX)


def _wrapping(symbol: str, left: Code, right: Code) -> Code:
    if left.type == "bool":
        return infix("&&" if symbol == "*" else "!=", left, right)
    if left.type == INDEX:
        return infix(symbol, left, right)
    # C would promote the narrow types to int, whose products can overflow.
    wanted = left.unsigned().type
    wide = "uint64_t" if wanted == "uint64_t" else "uint32_t"
    return infix(symbol, _computed(left, wide), _computed(right, wide)).to(wanted)


def _computed(x: Code, c_type: str) -> Code:
    """A literal's own type may be narrower than the one that it stands for."""
    x = x.to(c_type)
    if x.number is not None and c_type.endswith("int64_t"):
        return Code(f"({c_type}){x.text}", c_type, PREFIX)
    return x


def add(left: Code, right: Code) -> Code:
    if left.type != INDEX:
        return _wrapping("+", left, right)
    if right.number == 0 or left.number == 0:
        return left if right.number == 0 else right
    term = right.within(SUM)
    term = f"- {term[1:]}" if term[0] == "-" else f"+ {term}"
    return Code(f"{left.within(SUM)} {term}", INDEX, SUM)


def _multiply(left: Code, right: Code) -> Code:
    if left.type == INDEX and right.number is not None and right.number < 0:
        factor = number(-right.number, INDEX)
        return _negated(left) if factor.number == 1 else infix("*", _negated(left), factor)
    return _wrapping("*", left, right)


def _bitwise(symbol: str, logical: str, left: Code, right: Code) -> Code:
    if left.type != "bool":
        left, right = (right, left) if left.number is not None else (left, right)
        return infix(symbol, left, right.to(left.type))
    if symbol == "^" and right.number:
        return Code(f"!{left.within(ATOM)}", "bool", COMPARISON)
    return infix(logical, left, right)


def _as(view: Callable[[Code], Code], symbol: str, left: Code, right: Code) -> Code:
    return infix(symbol, _computed(view(left), view(left).type), view(right))


def _extreme(view: Callable[[Code], Code], name: str, left: Code, right: Code) -> Code:
    left, right = view(left), view(right)
    kind = "index" if left.type == INDEX else left.type.removesuffix("_t")
    return call(f"{name}_{kind}", left.type, left, right)


def select(condition: Code, yes: Code, no: Code) -> Code:
    c_type = no.type if yes.number is not None else yes.type
    sides = (_computed(x, c_type) if yes.number is no.number is not None else x for x in (yes, no))
    first, second = (side.to(c_type).within(SUM) for side in sides)
    return Code(f"{condition.within(COMPARISON)} ? {first} : {second}", c_type, LOOSE)


def _libm(name: str, *arguments: Code) -> Code:
    c_type = arguments[0].type
    return call(name + "f" * (c_type == "float"), c_type, *arguments)


def _same(x: Code) -> Code:
    return x


# The ops that have no attribute to read.
PLAIN_OPS: dict[str, Callable[..., Code]] = {
    "arith.addi": add,
    "arith.subi": partial(_wrapping, "-"),
    "arith.muli": _multiply,
    "arith.divsi": partial(_as, Code.signed, "/"),
    "arith.divui": partial(_as, Code.unsigned, "/"),
    "arith.remsi": partial(_as, Code.signed, "%"),
    "arith.remui": partial(_as, Code.unsigned, "%"),
    "arith.shli": partial(_wrapping, "<<"),
    "arith.shrsi": partial(_as, Code.signed, ">>"),
    "arith.shrui": partial(_as, Code.unsigned, ">>"),
    "arith.maxsi": partial(_extreme, Code.signed, "max"),
    "arith.maxui": partial(_extreme, Code.unsigned, "max"),
    "arith.minsi": partial(_extreme, Code.signed, "min"),
    "arith.minui": partial(_extreme, Code.unsigned, "min"),
    "arith.andi": partial(_bitwise, "&", "&&"),
    "arith.ori": partial(_bitwise, "|", "||"),
    "arith.xori": partial(_bitwise, "^", "!="),
    "arith.addf": partial(infix, "+"),
    "arith.subf": partial(infix, "-"),
    "arith.mulf": partial(infix, "*"),
    "arith.divf": partial(infix, "/"),
    "arith.remf": partial(_libm, "fmod"),
    "arith.negf": _negated,
    "arith.maximumf": partial(_extreme, _same, "max"),
    "arith.minimumf": partial(_extreme, _same, "min"),
    "arith.maxnumf": partial(_libm, "fmax"),
    "arith.minnumf": partial(_libm, "fmin"),
    "arith.select": select,
    "vector.fma": lambda a, b, c: infix("+", infix("*", a, b), c),
}

# How each conversion reads its operand.
_CONVERSIONS: dict[str, Callable[[Code], Code]] = {
    **dict.fromkeys(("extsi", "sitofp", "index_cast"), Code.signed),
    **dict.fromkeys(("extui", "uitofp", "index_castui"), Code.unsigned),
    **dict.fromkeys(("extf", "truncf", "trunci", "fptosi", "fptoui"), _same),
}
_EXACT_IN_HALF = {"arith.select", "arith.negf", "arith.constant", "math.absf", "arith.maximumf"}


def expression(op: ir.OpView, operands: list[Code]) -> Code:
    """The value of a pure op, or of one lane of it."""
    name, kind = op.name, op.result.type
    code = _unrounded(op, name, operands, value_type(kind))
    rounds = element(kind) == "f16" and name not in _EXACT_IN_HALF
    return call("round_to_half", "float", code) if rounds else code


def _unrounded(op: ir.OpView, name: str, operands: list[Code], c_type: str) -> Code:
    dialect, _, short = name.partition(".")
    if name in PLAIN_OPS:
        return PLAIN_OPS[name](*operands)
    if name == "arith.constant":
        value = op.attributes["value"]
        if isinstance(value, ir.DenseElementsAttr) and value.is_splat:
            value = value.get_splat_value()
        if isinstance(value, ir.IntegerAttr | ir.FloatAttr | ir.BoolAttr):
            return number(value.value, c_type)
    elif name == "arith.cmpi":
        return _compare_integers(op.attributes["predicate"].value, *operands)
    elif name == "arith.cmpf":
        if relation := _FLOAT_RELATIONS.get(op.attributes["predicate"].value):
            return infix(relation, operands[0], operands[1], "bool")
    elif name == "arith.bitcast" and "16" not in element(op.result.type):
        return _bitcast(operands[0], c_type)
    elif dialect == "arith" and short in _CONVERSIONS and c_type != "bool":
        return _CONVERSIONS[short](operands[0]).to(f"u{c_type}" if short == "fptoui" else c_type)
    elif dialect == "math" and (function := _LIBM_NAMES.get(short, short)) in LIBM:
        return _libm(function, *operands)
    raise Error(f"its kernel has this form of '{name}', which cannot be written in C")


def _compare_integers(predicate: int, left: Code, right: Code) -> Code:
    relation = _RELATIONS[predicate]
    if predicate >= _FIRST_UNSIGNED_RELATION:
        left = left.to("size_t") if left.type == INDEX else left.unsigned()
    elif relation not in ("==", "!="):
        left, right = left.signed(), right.signed()
    is_plain_index = right.type == INDEX and right.number is not None and right.number >= 0
    return infix(relation, left, right if is_plain_index else right.to(left.type), "bool")


def _bitcast(x: Code, c_type: str) -> Code:
    if "int" in c_type:
        return x if "int" in x.type else call(f"bits_of_{x.type}", f"u{c_type}", x)
    return call(f"{c_type}_of_bits", c_type, x) if "int" in x.type else x
