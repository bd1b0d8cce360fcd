"""Checks that scripts keep IR: `python test/support/script_round_trip.py FOLDER`.

Each chunk of each `.mlir` file under FOLDER that parses is printed as a script and read again,
with and without locations. The result must be what MLIR's own print and parse give.
"""

import ast
import re
import sys
from difflib import unified_diff
from itertools import islice
from pathlib import Path

import optpy
from optpy.formats import Printing, find_format
from optpy.module import read
from optpy.source import Source


def load(data, path, format):
    context = optpy.Context(allow_unregistered_dialects=True)
    context.on_diagnostic = lambda diagnostic: None
    return read(Source(str(path), data, path), context=context, format=format)


def through(format, module, path, printing):
    """The module in MLIR's generic form, after it has been written in `format` and read again."""
    written = find_format(format).render(module.operation, printing)
    if format == "script":
        ast.parse(written)
    again = load(written, path.with_name("printed"), format)
    generic = Printing(debuginfo=printing.debuginfo, generic=True)
    return find_format("mlir").render(again.operation, generic).decode().splitlines()


def difference(module, path):
    """What a script loses of this module, or nothing."""
    for debuginfo in (False, True):
        try:
            expected = through("mlir", module, path, Printing(debuginfo=debuginfo, generic=True))
            actual = through("script", module, path, Printing(debuginfo=debuginfo))
        except optpy.Error as error:
            return str(error)
        if actual != expected:
            return "\n".join(islice(unified_diff(expected, actual, lineterm="", n=0), 12))
    return ""


def check_folder(folder):
    checked = failed = 0
    for path in sorted(folder.rglob("*.mlir")):
        for number, chunk in enumerate(re.split(rb"// -----(?!/)", path.read_bytes()), 1):
            try:
                module = load(chunk, path.with_name("chunk"), "mlir")
            except optpy.Error:
                continue
            checked += 1
            if lost := difference(module, path):
                failed += 1
                print(f"{path}, chunk {number}:\n{lost}\n", flush=True)
    print(f"{checked - failed} of {checked} chunks round-trip")
    return checked > 0 and not failed


if __name__ == "__main__":
    sys.exit(not check_folder(Path(sys.argv[1])))
