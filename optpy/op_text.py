"""An op's MLIR text, by the fastest way that the bindings have."""

import os
from typing import Any

from optpy.bindings import ir, parent_of


def printed(op: ir.OpView, **flags: Any) -> bytes:
    """What `op.get_asm(binary=True, **flags)` gives."""
    if parent_of(op.operation) is not None or not _has_memory_files():
        return bytes(op.get_asm(binary=True, **flags))
    # `get_asm` calls into Python for every token. Given a path, MLIR writes by itself, which
    # repays the opening of a file on a whole module.
    with open(os.memfd_create("ir"), "rb", buffering=0) as file:
        op.print(file=f"/proc/self/fd/{file.fileno()}", binary=True, **flags)
        return file.read()


def generic_text(op: ir.OpView) -> bytes:
    """The generic form of `op` alone. It shows every attribute, and is safe on invalid IR."""
    return printed(op, print_generic_op_form=True, use_local_scope=True)


def _has_memory_files() -> bool:
    if not (hasattr(os, "memfd_create") and os.path.isdir("/proc/self/fd")):
        return False
    import resource

    # LLVM aborts if a write fails.
    return resource.getrlimit(resource.RLIMIT_FSIZE)[0] == resource.RLIM_INFINITY
