"""The benchmark's dialect and rule, written for xDSL."""

from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException


class Binary(IRDLOperation):
    lhs = operand_def()
    rhs = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    def verify_(self):
        if not self.lhs.type == self.rhs.type == self.result.type:
            raise VerifyException("needs equal types")


@irdl_op_definition
class Add(Binary):
    name = "calc.add"


@irdl_op_definition
class Mul(Binary):
    name = "calc.mul"


@irdl_op_definition
class Sub(Binary):
    name = "calc.sub"


@irdl_op_definition
class Neg(IRDLOperation):
    name = "calc.neg"
    input = operand_def()
    result = result_def()
    traits = traits_def(Pure())


CALC = Dialect("calc", [Add, Mul, Sub, Neg])


class ExpandSub(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Sub, rewriter):
        types = [op.result.type]
        neg = Neg(operands=[op.rhs], result_types=types)
        rewriter.replace_op(op, [neg, Add(operands=[op.lhs, neg.result], result_types=types)])


class Expand(ModulePass):
    name = "calc-expand"

    def apply(self, ctx, op):
        PatternRewriteWalker(ExpandSub()).rewrite_module(op)
