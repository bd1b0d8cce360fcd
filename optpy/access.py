"""How an op uses a buffer operand.

Mark the operand's field: `out: Annotated[Value, Access.OUT]`. Where it differs from op to op,
also declare an attribute of the type `Sequence[Access]`, with an entry for each operand. Scripts
then put written buffers on the left of the statement, and pictures point edges the way data goes.
"""

from enum import Enum


class Access(Enum):
    IN = "in"
    OUT = "out"
    INOUT = "inout"
