"""The graph dialect: pure nodes on tensors of static shape.

Each op has a class, for matching, and a builder, which returns the new value:
`graph.Transpose` and `graph.transpose(x, perm)`.
"""

# ruff: noqa: F403
from optpy.dialects.graph.base import *
from optpy.dialects.graph.binary import *
from optpy.dialects.graph.contractions import *
from optpy.dialects.graph.elementwise import *
from optpy.dialects.graph.expressions import *
from optpy.dialects.graph.fused import *
from optpy.dialects.graph.helpers import *
from optpy.dialects.graph.indexing import *
from optpy.dialects.graph.layers import *
from optpy.dialects.graph.movement import *
from optpy.dialects.graph.reductions import *
from optpy.dialects.graph.rows import *
from optpy.dialects.graph.strided import *
from optpy.dialects.graph.tuned import *
from optpy.dialects.graph.unary import *
from optpy.dialects.graph.windows import *
from optpy.dialects.graph.winograd import *
