"""What `opt-py-run` does: compiles its input, runs it on a file of arrays, and reports."""

import sys
from collections.abc import Mapping
from statistics import median
from time import perf_counter

import numpy as np

from optpy.arrays import Array
from optpy.driver.check_flags import CheckFlags
from optpy.driver.flags import Flags, choice, integer, new_file, switch, value, word
from optpy.driver.groups import DimensionFlags, WatchFlags
from optpy.errors import Error, blame
from optpy.passes.codegen.interface import Port
from optpy.runtime.npz import load_arrays, save_arrays
from optpy.runtime.profile import format_timings, latencies
from optpy.runtime.program import Program, compile
from optpy.supervisor import doing


class ProgramFlags(Flags):
    """Running"""

    inputs = value("FILE", "The input arrays: an .npz file, keyed by the inputs' names.", word)
    o = value("FILE", "Write the outputs to this .npz file, instead of showing them.", new_file)
    backend = choice("jit|interpreter", "Compile to machine code (default), or run with NumPy.")
    threads = value("N", "How many threads. The default and the limit is one a core.", integer(1))
    entry = value("FUNCTION", "What to run. The default is main, or the only function.", word)
    bench = switch("Time repeated runs. Without --inputs, they run on zeros.")
    profile = switch("Time each kernel, under the name of its layer.")


class RunFlags(ProgramFlags, DimensionFlags, CheckFlags, WatchFlags):
    usage = "INPUT --inputs IN.npz [-o OUT.npz] [FLAGS]"


def run(arguments: list[str]) -> None:
    flags = RunFlags.parse(arguments)
    flags.load_plugins()
    if flags.answered():
        return
    path = flags.one_input()
    if flags.o == "-" and sys.stdout.isatty():
        raise Error("an .npz file is binary: name a file with -o, or pipe it")
    if flags.backend == "interpreter" and flags.dumps_stages:
        raise Error("the interpreter compiles nothing, so there are no stages to dump")
    if flags.backend == "interpreter" and flags.check_each:
        raise Error("the interpreter runs no passes, so there is nothing for --check-each to check")
    checkers = flags.checkers(flags.mlir_pass_pipeline_crash_reproducer)
    given = load_arrays(flags.inputs) if flags.inputs else None
    start = perf_counter()
    with flags.watching(*checkers) as instruments:
        doing(f"compiling {path}")
        program = compile(
            path,
            dims=flags.dims,
            threads=flags.threads,
            backend="interpreter" if flags.backend == "interpreter" else "jit",
            entry=flags.entry,
            cpu=flags.target_cpu,
            instruments=instruments,
            profile=flags.profile,
        )
        inputs = _without_file(program, flags) if given is None else given
        program.prepare(inputs)
    compile_seconds = perf_counter() - start
    doing(f"running {path}")
    try:
        outputs = program.run(inputs)
    except Error as error:
        raise blame(error, "running", flags.inputs or path) from error.__cause__
    except MemoryError as error:  # NumPy's gives the size and the shape
        raise Error(f"out of memory: {error}".removesuffix(": "), at=path) from None
    if flags.o:
        save_arrays(flags.o, outputs)
    elif not (flags.bench or flags.profile):
        _show(outputs)
    report = sys.stderr if flags.o == "-" else sys.stdout
    if flags.profile:
        print(format_timings(program.profile(inputs)), file=report)
    if flags.bench:
        times = latencies(lambda: program.run(inputs))
        print(f"compile: {compile_seconds:.2f} s", file=report)
        spread = f"median {median(times) * 1e3:.4g} ms, minimum {min(times) * 1e3:.4g} ms"
        print(f"latency: {spread}, over {len(times)} runs", file=report)


def _without_file(program: Program, flags: RunFlags) -> dict[str, Array]:
    ports = program.inputs
    listed = ", ".join(f"'{port.name}' {port}" for port in ports)
    is_timed, is_static = flags.bench or flags.profile, all(port.is_static for port in ports)
    if ports and not (is_timed and is_static and not flags.o):
        notes = [f"the inputs are: {listed}"]
        notes += ["to time it on zeros, bind each open size with --dim NAME=N"] * (not is_static)
        raise Error("give the input arrays with --inputs FILE.npz", notes=notes)
    return {port.name: np.zeros(port.shape, port.dtype) for port in ports}


def _show(outputs: Mapping[str, Array]) -> None:
    for name, array in outputs.items():
        print(f"{name}: {Port(name, array.shape, array.dtype)}")
        print(np.array2string(array, threshold=100))
