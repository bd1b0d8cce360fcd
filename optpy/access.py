"""How an op uses a buffer operand.

Mark an operand, `out: Annotated[Value, Access.OUT]`, or declare an attribute of the type
`Sequence[Access]` with an entry for each operand. Operands that are only written come last.
Scripts put written buffers on the left of the statement, and pictures point edges the way the
data goes.
"""

from enum import Enum


class Access(Enum):
    IN = "in"
    OUT = "out"
    INOUT = "inout"
