"""Checks a pipeline's output against CHECK lines, from pytest or any other Python test."""

import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from optpy.errors import require
from optpy.module import Module, parse
from optpy.pipeline import Pipeline


def check(pipeline: str, source: str, prefix: str = "CHECK") -> Module:
    """Runs `pipeline` on `source`, and asserts that the result matches the source's CHECK lines."""
    module = parse(source)
    Pipeline(pipeline).run(module)
    filecheck(str(module), source, prefix)
    return module


def filecheck(text: str, checks: str, prefix: str = "CHECK") -> None:
    """Asserts that `text` matches the CHECK lines in `checks`, of which there must be some."""
    require(find_spec("filecheck"), "this needs filecheck: install opt-py's 'testing' extra")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "checks")
        file.write_text(checks, encoding="utf-8")
        command = [sys.executable, "-m", "filecheck", str(file), f"--check-prefixes={prefix}"]
        run = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
    if run.returncode:
        report = (run.stdout + run.stderr).replace(str(file), "<checks>")
        raise AssertionError(f"{report}\nThe text was:\n{text}")
