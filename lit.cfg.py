"""Runs the `.mlir` and `.test` files under test/ with the installed commands."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent

config.name = "opt-py"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", ".venv", "bench", "build", "dumps", "examples"]
config.test_source_root = str(root)
config.test_exec_root = str(root / "build" / "lit")
config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
config.environment["ORT_DISABLE_TELEMETRY"] = "1"
config.substitutions += [("%python", f'"{sys.executable}"'), ("%examples", str(root / "examples"))]
if shutil.which("cc") or os.environ.get("OPTPY_REQUIRE_TOOLS"):
    config.available_features.add("cc")
