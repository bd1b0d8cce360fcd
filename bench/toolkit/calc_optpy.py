"""The benchmark's dialect and rule, written for opt-py."""

from optpy import Dialect, Op, Pure, Result, RewritePass, Value, require, rule

CALC = Dialect("calc")


class Binary(Op, dialect=CALC, traits=[Pure]):
    lhs: Value
    rhs: Value
    result: Result

    def check(self):
        require(self.lhs.type == self.rhs.type == self.result.type, "needs equal types")


class Add(Binary, name="add"): ...


class Mul(Binary, name="mul"): ...


class Sub(Binary, name="sub"): ...


class Neg(Op, dialect=CALC, name="neg", traits=[Pure]):
    input: Value
    result: Result


@rule
def expand_sub(op: Sub):
    types = [op.result.type]
    return Add(op.lhs, Neg(op.rhs, result_types=types).result, result_types=types)


class Expand(RewritePass, name="calc-expand"):
    def rules(self):
        return [expand_sub]
