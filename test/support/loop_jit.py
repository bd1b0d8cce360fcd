"""Runs a Python function written in the loop language on NumPy arrays."""

import ctypes

from optpy.arrays import memref_type
from optpy.bindings import PassManager, ir, submodule
from optpy.passes.loops import Buffer, scope
from optpy.upstream import func

LOWERING = (
    "builtin.module(convert-scf-to-cf,convert-vector-to-llvm,finalize-memref-to-llvm,"
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv},convert-to-llvm,"
    "reconcile-unrealized-casts)"
)


def build(body, *arrays):
    """A module whose function is `body(*buffers)`."""
    with ir.Context(), ir.Location.unknown():
        module = ir.Module.create()
        types = [memref_type(array.shape, array.dtype) for array in arrays]
        function = func.FuncOp("body", (types, []), ip=ir.InsertionPoint(module.body))
        with ir.InsertionPoint(function.add_entry_block()), scope():
            body(*map(Buffer, function.arguments))
            func.ReturnOp([])
        module.operation.verify()
    return module


def run(body, *arrays):
    """Calls `body` on the arrays, which it may write to."""
    module = build(body, *arrays)
    with module.context:
        PassManager.parse(LOWERING).run(module.operation)
        engine = submodule("execution_engine").ExecutionEngine(module, enable_pic=True)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
    packed = (ctypes.c_void_p * len(arrays))(*map(ctypes.addressof, pointers))
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.raw_lookup("body"))(packed)
