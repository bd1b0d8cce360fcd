"""The low dialect: instructions on buffers.

func.func @main(%x: memref<4xf32> {low.access = "in"}, %y: memref<4xf32> {low.access = "out"}) {
  %t = "low.alloc"() : () -> memref<4xf32>
  "low.exp"(%t, %x) {access = ["out", "in"]} : (memref<4xf32>, memref<4xf32>) -> ()
  "low.add"(%y, %t, %x) {access = ["out", "in", "in"]} : (...) -> ()
  "low.dealloc"(%t) : (memref<4xf32>) -> ()
  return
}
"""

from optpy.dialects.low.base import (
    ARGUMENT_ACCESS,
    LOW,
    Dealloc,
    Instruction,
    LowOp,
    Place,
    View,
    Weight,
    argument_access,
    byte_size,
    is_low,
    place_of,
)
from optpy.dialects.low.instructions import (
    Copy,
    Identity,
    build_instruction,
    has_instruction,
    instruction_for,
)
from optpy.dialects.low.lifetimes import ALIGNMENT, Alloc, check_history

__all__ = [
    "ALIGNMENT",
    "ARGUMENT_ACCESS",
    "LOW",
    "Alloc",
    "Copy",
    "Dealloc",
    "Identity",
    "Instruction",
    "LowOp",
    "Place",
    "View",
    "Weight",
    "argument_access",
    "build_instruction",
    "byte_size",
    "check_history",
    "has_instruction",
    "instruction_for",
    "is_low",
    "place_of",
]
