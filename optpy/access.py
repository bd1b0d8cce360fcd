"""How an op uses a buffer operand: `out: Annotated[Value, Access.OUT]`.

Scripts put written buffers on the left of the statement, and pictures point edges the way the
data goes.
"""

from enum import Enum


class Access(Enum):
    IN = "in"
    OUT = "out"
    INOUT = "inout"
