"""Rounding to bf16. LLVM calls functions for it that only the newest C libraries have."""

from optpy import Module, Pipeline
from optpy.bindings import ir
from optpy.module import read
from optpy.op_text import generic_text
from optpy.source import Source

_FUNCTIONS = b"""
func.func @__truncsfbf2(%x: f32) -> bf16 {
  %rounded = arith.truncf %x : f32 to bf16
  return %rounded : bf16
}
func.func @__truncdfbf2(%x: f64) -> bf16 {
  %single = arith.truncf %x : f64 to f32
  %rounded = func.call @__truncsfbf2(%single) : (f32) -> bf16
  return %rounded : bf16
}"""


def supply_bfloat(module: Module) -> None:
    """Adds those functions to a module of the `llvm` dialect, if it may need them."""
    text = generic_text(module.operation)
    if b"bf16" in text and b"__truncsfbf2" not in text:
        library = read(Source("<bf16>", _FUNCTIONS), context=module.context)
        Pipeline("arith-expand{include-bf16},to-llvm").run(library)
        for function in library.body:
            function.clone(ip=ir.InsertionPoint(module.body))
