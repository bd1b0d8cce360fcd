"""Checks that watching changes nothing, on a folder of lit tests written for mlir-opt.

Each command that starts a RUN line is run plainly and with every observing instrument, and must
print the same bytes. With --replay, each dumped step must also give its after-file again.
"""

import argparse
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

import optpy
from optpy.driver.command import status_of
from optpy.driver.opt import opt
from optpy.instruments.dump_index import index_paths, read_index
from optpy.supervisor import supervised

OBSERVERS = """--print-before-all --print-after-all --print-changed=diff --print-pass-numbers
    --mlir-timing --mlir-pass-statistics --debug-rewrites --opt-bisect-limit=-1
    --mlir-pass-pipeline-crash-reproducer={0}/crash.mlir --mlir-pass-pipeline-local-reproducer"""
TO_FILES = "-ir-dump-directory={0}/dumps --mlir-print-ir-tree-dir={0}/tree"


def commands(test):
    lines = re.findall(r"RUN:(.*)", test.read_text(errors="replace"))
    for line in "\n".join(lines).replace("\\\n", " ").splitlines():
        words = shlex.split(line.partition(" |")[0])
        words = [word.replace("%s", str(test)).replace("%p", str(test.parent)) for word in words]
        plain = [word for word in words[1:] if word not in ("<", "2>&1")]
        if words[:1] == ["mlir-opt"] and not any(re.search("%[tS]|^>", word) for word in plain):
            yield plain


def output_of(arguments, folder):
    with (folder / "stdout").open("wb") as stdout, open(os.devnull, "wb") as stderr:
        os.dup2(stdout.fileno(), 1)
        os.dup2(stderr.fileno(), 2)
    return status_of(opt, arguments), (folder / "stdout").read_bytes()


def unrepeated_steps(dumps):
    def load(name):
        return optpy.load(dumps / name, context=optpy.Context(allow_unregistered_dialects=True))

    wrong = []
    for record in (each for path in index_paths(dumps) for each in read_index(path).executions):
        if record.changed and record.status == "done":
            try:
                module = load(record.files["before"])
                module.context.on_diagnostic = lambda diagnostic: None
                optpy.Pipeline(record.pipeline).run(module)
                if str(module) != str(load(record.files["after"])):
                    wrong.append(record.files["before"])
            except optpy.Error as error:
                wrong.append(f"{record.files['before']} ({error.message})")
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--replay", action="store_true")
    options = parser.parse_args()
    count = faults = 0
    for arguments in (c for test in sorted(options.folder.rglob("*.mlir")) for c in commands(test)):
        with tempfile.TemporaryDirectory() as name:
            folder, count = Path(name), count + 1
            plain = supervised(output_of, arguments, folder)
            for flags in (OBSERVERS, f"{OBSERVERS} {TO_FILES}"):
                if supervised(output_of, arguments + flags.format(name).split(), folder) != plain:
                    print("differs:", shlex.join(arguments))
                    faults += 1
            for step in supervised(unrepeated_steps, folder / "dumps") if options.replay else []:
                print("does not replay:", step, "of", shlex.join(arguments))
                faults += 1
    print(f"{count} commands, {faults} faults")
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
