"""Times one small dialect and rule in opt-py and in xDSL: whole process, and phase by phase."""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
OPS_PER_FUNCTION = 1000


def write_input(path, count):
    """Functions of chained ops, of which a third match the rule."""
    choose = random.Random(0)
    with path.open("w") as file:
        for function in range(count // OPS_PER_FUNCTION):
            file.write(f"func.func @f{function}(%0: i32) -> i32 {{\n")
            for value in range(1, OPS_PER_FUNCTION + 1):
                name, other = choose.choice(["add", "mul", "sub"]), choose.randrange(value)
                file.write(f'  %{value} = "calc.{name}"(%{value - 1}, %{other})')
                file.write(" : (i32, i32) -> i32\n")
            file.write(f"  func.return %{OPS_PER_FUNCTION} : i32\n}}\n")


def measure(tool, source, target):
    start = time.perf_counter()
    command = [sys.executable, HERE / "phases.py", tool, source, target]
    figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return {"whole process": time.perf_counter() - start, **figures}


def lines_of_code(tool):
    return sum(bool(line.strip()) for line in (HERE / f"calc_{tool}.py").open()) - 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=100_000)
    parser.add_argument("--repeat", type=int, default=3)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        source, large = Path(name, "in.mlir"), Path(name, "large.mlir")
        outputs = {tool: Path(name, f"{tool}.mlir") for tool in ("optpy", "xdsl")}
        write_input(source, flags.ops)
        write_input(large, 10 * flags.ops)
        rounds = [
            {tool: measure(tool, source, output) for tool, output in outputs.items()}
            for _ in range(flags.repeat)
        ]
        ops = [re.findall(r'"calc\.(\w+)"', output.read_text()) for output in outputs.values()]
        assert ops[0] == ops[1] and "sub" not in ops[0], "the two results differ"
        tenfold = measure("optpy", large, outputs["optpy"])
    print(f"| {flags.ops:,} ops | opt-py | xDSL | Ratio | opt-py, {10 * flags.ops:,} ops |")
    print("|---|---|---|---|---|")
    for row, grown in tenfold.items():
        ours, theirs = (min(figures[tool][row] for figures in rounds) for tool in outputs)
        print(f"| {row} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} | {grown:.2f} |")
    print(f"| lines of user code | {lines_of_code('optpy')} | {lines_of_code('xdsl')} | | |")


if __name__ == "__main__":
    main()
