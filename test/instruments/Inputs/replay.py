"""Checks that the pipeline in each before-file, run on that file, gives the after-file's IR."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "support"))

from opt_command import opt

befores = sorted(Path(sys.argv[1]).glob("*-before.mlir"))
for before in befores:
    pipeline = before.read_text().splitlines()[1].removeprefix("// pipeline: ")
    after = before.with_name(before.name.replace("-before", "-after"))
    replayed = opt(before, "-p", pipeline, "--mlir-print-debuginfo")
    assert replayed.status == 0 and replayed == opt(after, "--mlir-print-debuginfo"), before
print(len(befores), "dumps replay")
