"""Asks the JIT for what it makes of a module of the `llvm` dialect. None of it is run."""

import ctypes
import mmap
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from optpy import Context, Error, Module, Printing
from optpy.bindings import c_function, submodule
from optpy.mlir_formats import Bytecode, parse_module
from optpy.passes.codegen.jit import execution_engine, external_functions
from optpy.passes.entry import functions_of
from optpy.supervisor import Crash, doing, supervised
from optpy.translate.llvm.literals import with_classic_floats

# The first pass of every target's code generator that is given the whole module.
_FIRST_PASS = "pre-isel-intrinsic-lowering"
_BANNER = re.compile(rb"^(# )?\*\*\* IR Dump Before .* \(([^()\n]+)\) \*\*\*:?\n", re.MULTILINE)
_OWNER = re.compile(
    rb'^(?:; ModuleID|define [^@]*@"?(.*?)"?\(|# Machine code for function (.*?): )', re.MULTILINE
)
_LOOP = re.compile(rb"\s*; (Preheader|Loop):")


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
    with TemporaryDirectory() as folder:
        _generated(module).dump_to_object_file(path := f"{folder}/code.o")
        return Path(path).read_bytes()


def _generated(module: Module) -> Any:
    """An engine that has generated its code."""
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
    return engine


def pass_inputs(module: Module, functions: Sequence[str] = ()) -> Iterator[PassInput]:
    """The code generator's passes in order, with all functions or only with those named."""
    with _printed(module, ["-print-before-all"]) as log:
        banners = list(_BANNER.finditer(log))
        ends = [*(banner.start() for banner in banners[1:]), len(log)]
        # LLVM has such a filter, but reads it only once in a process.
        owners = list(_owners(log, banners, ends))
        for name, dumps in _by_pass(log, banners):
            shown = (d for d in dumps if not (functions and owners[d]) or owners[d] in functions)
            text = b"".join(log[banners[dump].start() : ends[dump]] for dump in shown)
            yield PassInput(name.decode(), bool(banners[dumps[0]][1]), text)


def _owners(log: mmap.mmap, banners: list[re.Match[bytes]], ends: list[int]) -> Iterator[str]:
    """The function that each dump is of, or nothing if it is of the whole module."""
    owner = ""
    for banner, end in zip(banners, ends, strict=False):
        if not _LOOP.match(log, banner.end()):
            found = _OWNER.search(log, banner.end(), end)
            owner = (found[1] or found[2] or b"").decode() if found else ""
        yield owner


def _by_pass(log: mmap.mmap, banners: list[re.Match[bytes]]) -> list[tuple[bytes, list[int]]]:
    """Each pass with the numbers of its dumps.

    All passes run on one function, and then on the next. Some have two places in that order.
    Those on loops run once for each loop, and so not at all in some functions.
    """
    names: list[bytes] = []
    dumps: list[list[int]] = []
    at = -1
    for number, banner in enumerate(banners):
        name, is_next_function = banner[2], number and banners[number - 1][1] and not banner[1]
        may_go_back = is_next_function or _LOOP.match(log, banner.end())
        start = 0 if may_go_back else max(at, 0)
        if name in names[start:]:
            at = names.index(name, start)
        else:
            names.insert(at := at + 1, name)
            dumps.insert(at, [])
        dumps[at].append(number)
    return list(zip(names, dumps, strict=True))


@contextmanager
def _printed(module: Module, options: list[str]) -> Iterator[mmap.mmap]:
    """What LLVM prints with these options. They cannot be unset, so a child process compiles."""
    bytecode = Bytecode().render(module.operation, Printing())
    with TemporaryDirectory() as folder:
        path = Path(folder, "log")
        path.write_bytes(b"\n")  # an empty file cannot be mapped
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
    parse = c_function("LLVMParseCommandLineOptions", None, ctypes.c_int, *[ctypes.c_void_p] * 2)
    parse(len(array), array, b"")
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    # Unbuffered, llvm::errs() makes a system call for every word. SetBuffered also flushes.
    errs = c_function("_ZN4llvm4errsEv", ctypes.c_void_p)
    set_buffered = c_function("_ZN4llvm11raw_ostream11SetBufferedEv", None, ctypes.c_void_p)
    set_buffered(errs())
    engine = _generated(module)
    set_buffered(errs())
    # As it ends, the engine compiles some code of its own.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    del engine
