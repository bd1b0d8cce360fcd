"""Asks the JIT for what it makes of a module of the `llvm` dialect. None of it is run."""

import ctypes
import mmap
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from optpy import Context, Error, Module, Printing
from optpy.bindings import extension, submodule
from optpy.mlir_formats import Bytecode, parse_module
from optpy.passes.codegen.jit import execution_engine, external_functions
from optpy.passes.entry import functions_of
from optpy.supervisor import Crash, doing, supervised
from optpy.translate.llvm.literals import with_classic_floats

# The first pass of every target's code generator that is given the whole module.
_FIRST_PASS = "pre-isel-intrinsic-lowering"
_BANNER = re.compile(rb"^(# )?\*\*\* IR Dump Before .* \(([^()\n]+)\) \*\*\*:?\n", re.MULTILINE)


class PassInput(NamedTuple):
    """What a pass of the code generator was given, one function after another."""

    name: str
    is_machine_ir: bool
    text: bytes


def llvm_ir(module: Module) -> str:
    """The IR that LLVM's optimiser is given."""
    with module.context, module.context.reporting():
        translate = submodule("dialects.llvm").translate_module_to_llvmir
        return with_classic_floats(translate(module.operation))


def optimized_llvm_ir(module: Module) -> str:
    """The IR that the JIT's optimiser hands to its code generator."""
    with _printed(module, [f"-print-before={_FIRST_PASS}"]) as log:
        return with_classic_floats(_BANNER.sub(b"", log).decode().lstrip())


def object_code(module: Module) -> bytes:
    """The object file that the JIT would link and run."""
    exported = (
        name
        for name, function in functions_of(module).items()
        if "<external>" in str(function.attributes["linkage"])
    )
    if (name := next(exported, None)) is None:
        raise Error("there is no public function to compile", module.source and module.source.name)
    engine = execution_engine(module)
    for symbol in external_functions(module):
        # The lookup links too. Any address will do for code that does not run here.
        engine.raw_register_runtime(symbol, ctypes.c_void_p(1))
    engine.raw_lookup(name)
    with TemporaryDirectory() as folder:
        engine.dump_to_object_file(path := f"{folder}/code.o")
        return Path(path).read_bytes()


def pass_inputs(module: Module, functions: Sequence[str] = ()) -> Iterator[PassInput]:
    """The code generator's passes in order, with all functions or only with those named."""
    options = ["-print-before-all", *(f"-filter-print-funcs={name}" for name in functions)]
    with _printed(module, options) as log:
        banners = list(_BANNER.finditer(log))
        ends = [*(banner.start() for banner in banners[1:]), len(log)]
        names: list[bytes] = []
        parts: list[list[tuple[re.Match[bytes], int]]] = []
        at = -1
        # All passes run on one function, and then on the next. Some come twice, and those on
        # loops only where there is one. LLVM IR after machine IR begins the next function.
        for banner, end in zip(banners, ends, strict=False):
            if banner[2] in names[max(at, 0) :]:
                at = names.index(banner[2], max(at, 0))
            elif banner[2] in names and not banner[1] and parts[at][-1][0][1]:
                at = names.index(banner[2])
            else:
                names.insert(at := at + 1, banner[2])
                parts.insert(at, [])
            parts[at].append((banner, end))
        for name, dumps in zip(names, parts, strict=True):
            is_machine_ir = bool(dumps[0][0][1])
            text = b"".join(log[banner.start() : end] for banner, end in dumps)
            yield PassInput(name.decode(), is_machine_ir, text)


@contextmanager
def _printed(module: Module, options: list[str]) -> Iterator[mmap.mmap]:
    """What LLVM prints with these options. They cannot be unset, so a child process compiles."""
    bytecode = Bytecode().render(module.operation, Printing())
    with TemporaryDirectory() as folder:
        path = Path(folder, "log")
        try:
            supervised(_compile_with, bytecode, options, path)
        except Crash as crash:
            raise Error(str(crash), at=module.source and module.source.name) from None
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
            yield log


def _compile_with(bytecode: bytes, options: list[str], log: Path) -> None:
    doing("LLVM's code generator")
    module = Module(parse_module(bytecode, Context(allow_unregistered_dialects=True)))
    arguments = [text.encode() for text in ("opt-py", *options)]
    array = (ctypes.c_char_p * len(arguments))(*arguments)
    ctypes.CDLL(extension.__file__).LLVMParseCommandLineOptions(len(array), array, b"")
    with log.open("wb") as file:
        file.write(b"\n")  # an empty file cannot be mapped
        file.flush()
        os.dup2(file.fileno(), 2)
    object_code(module)
