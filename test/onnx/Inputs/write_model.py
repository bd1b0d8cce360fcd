"""Writes the model that follows `MODEL:` in a lit test, in ONNX's text syntax, to a file."""

import sys
from pathlib import Path

import onnx

test, output = sys.argv[1:]
onnx.save(onnx.parser.parse_model(Path(test).read_text().rpartition("MODEL:")[2]), output)
