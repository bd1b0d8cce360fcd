"""Times opt-py as a whole process beside mlir-opt, xdsl-opt and a bare script on the bindings."""

import argparse
import compileall
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import optpy.tools

PIPELINE = "builtin.module(func.func(canonicalize,cse))"
BARE = Path(__file__).with_name("bare.py")


def write_input(path, functions, ops):
    """Chains of integer arithmetic with some repeats and identities. Each calls the one before."""
    choose = random.Random(0)
    with path.open("w") as file:
        for function in range(functions):
            file.write(f"func.func @f{function}(%v0: i32) -> i32 {{\n")
            file.write("  %zero = arith.constant 0 : i32\n")
            for value in range(1, ops - 2):
                name = choose.choice(["addi", "muli", "xori", "subi"])
                left = f"%v{max(value - choose.choice([1, 1, 1, 2]), 0)}"
                right = "%zero" if choose.random() < 0.05 else f"%v{choose.randrange(value)}"
                file.write(f"  %v{value} = arith.{name} {left}, {right} : i32\n")
            file.write(f"  %r = func.call @f{max(function - 1, 0)}(%v{ops - 3}) : (i32) -> i32\n")
            file.write("  func.return %r : i32\n}\n")


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def fastest(commands, repeats):
    """The best time of each command. They take turns, so that a busy moment harms them alike."""
    rounds = [
        {name: seconds(command) for name, command in commands.items()} for _ in range(repeats)
    ]
    return {name: min(times[name] for times in rounds) for name in commands}


def compare(folder, functions, ops, repeats, with_xdsl):
    source, target = folder / "input.mlir", folder / "output.mlir"
    write_input(source, functions, ops)
    commands = {
        "opt-py": ["opt-py", source, "-p", PIPELINE, "-o", target],
        "bare script": [sys.executable, BARE, source, PIPELINE, target],
    }
    if shutil.which("mlir-opt-22"):
        commands["mlir-opt-22"] = ["mlir-opt-22", source, "-p", PIPELINE, "-o", target]
    times = fastest(commands, repeats)
    if with_xdsl and shutil.which("xdsl-opt"):
        command = ["xdsl-opt", source, "-p", "canonicalize,cse", "-o", target]
        times |= fastest({"xdsl-opt": command}, repeats if functions == 1 else 1)
    print(f"{functions * ops:,} ops in {functions:,} functions")
    for name, taken in times.items():
        print(f"  {name:12} {taken:8.3f} s   opt-py takes {times['opt-py'] / taken:.3f} of that")


def dumping(folder, repeats):
    print("--print-after-all to a dump directory, less the time of a plain run")
    for functions in (200, 500, 1000, 2000):
        source = folder / f"functions{functions}.mlir"
        write_input(source, functions, 50)
        plain = ["opt-py", source, "-p", PIPELINE, "-o", folder / "output.mlir"]
        dumps = [*plain, "--print-after-all", f"-ir-dump-directory={folder / str(functions)}"]
        times = fastest({"plain": plain, "dumps": dumps}, repeats)
        extra = times["dumps"] - times["plain"]
        print(f"  {functions:5} functions {extra:7.3f} s   {extra / functions * 1e3:.2f} ms each")


def dumping_a_model(folder, arguments, repeats):
    plain = ["opt-py", *arguments, "--compile", "-o", folder / "output.mlir"]
    times = {"plain": [], "dumps": []}
    for _ in range(repeats):
        times["plain"].append(seconds(plain))
        times["dumps"].append(seconds([*plain, f"-ir-dump-directory={folder / 'model'}"]))
        shutil.rmtree(folder / "model")  # or the next run would find its constants there
    without, including = min(times["plain"]), min(times["dumps"])
    print(f"compiling {arguments[0]}: {without:.2f} s, and {including:.2f} s with a dump directory")
    print(f"  dumping adds {including / without - 1:.0%}")


def main():
    parts = ["small", "100k", "million", "dumps"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--ops-per-function", type=int, default=100)
    parser.add_argument("--no-xdsl", action="store_true", help="it takes a minute on 100,000 ops")
    parser.add_argument("--model", nargs="...", help="last: a model and its --dim flags, to dump")
    options = parser.parse_args()
    for package in (optpy, optpy.tools):  # as an install does; a checkout may lack the bytecode
        compileall.compile_dir(package.__path__[0], quiet=1)
    ops, xdsl = options.ops_per_function, not options.no_xdsl
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "small" in options.only:
            compare(folder, 1, 8, 4 * options.repeats, xdsl)
        if "100k" in options.only:
            compare(folder, 100_000 // ops, ops, options.repeats, xdsl)
        if "million" in options.only:
            compare(folder, 1_000_000 // ops, ops, options.repeats, with_xdsl=False)
        if "dumps" in options.only:
            dumping(folder, options.repeats)
        if options.model:
            dumping_a_model(folder, options.model, options.repeats)


if __name__ == "__main__":
    main()
