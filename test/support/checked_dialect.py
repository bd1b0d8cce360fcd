"""A user's dialect whose ops have `evaluate`, with lowerings that go one op at a time."""

import optpy
from optpy import Dialect, Op, Pure, Value, ir, rule
from optpy.upstream import arith

MINE = Dialect("mine", "Arithmetic on scalars and tensors.")


class Square(Op, dialect=MINE, name="square", traits=[Pure]):
    input: Value

    def infer(self):
        return self.input.type

    def evaluate(self, input):
        return input * input


class Twice(Op, dialect=MINE, name="twice", traits=[Pure]):
    input: Value

    def infer(self):
        return self.input.type

    def evaluate(self, input):
        return input * 2


class Opaque(Op, dialect=MINE, name="opaque", traits=[Pure]):
    input: Value

    def infer(self):
        return self.input.type


class Lower(optpy.RewritePass, name="mine-lower", anchor="func.func"):
    op: str = "square"
    wrongly: bool = False

    def rules(self):
        @rule(f"mine.{self.op}")
        def lower(op):
            multiply = (self.op == "square") != self.wrongly
            return (arith.mulf if multiply else arith.addf)(op.input, op.input)

        return [lower]


class Hide(optpy.Pass, name="mine-hide", anchor="func.func"):
    """Wraps each result in an op that cannot be run, or with `undo` unwraps it."""

    undo: bool = False

    def run(self, op: ir.OpView):
        if self.undo:
            for hidden in optpy.walk(op, Opaque):
                optpy.replace(hidden, hidden.input)
            return
        for end in optpy.walk(op, "func.return"):
            with optpy.before(end):
                end.operands[0] = Opaque(end.operands[0]).result
