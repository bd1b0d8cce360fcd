"""Runs the code blocks of each page in order, in a scratch folder that has the examples.

Python blocks share a namespace. A block that starts with `# file: NAME` is saved, not run.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//|/\*) file: (\S+)")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def program_for(page):
    lines = ["import pathlib, subprocess, optpy"]
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if saved := FILE_NAME.match(code):
            lines.append(f"pathlib.Path({saved[1]!r}).write_text({code!r}, encoding='utf-8')")
        elif language == "python":
            lines.append(code)
        elif language == "mlir":
            lines.append(f"optpy.parse({code!r})")
        # .ci/run and .ci/check-install run the commands that install.
        elif language == "sh" and "pip install" not in code:
            # `bash -e` would accept a negated command whatever its status.
            code = re.sub(r"(?m)^! (.*)", r"status=0; \1 || status=$?; test $status = 1", code)
            lines.append(f"subprocess.run(['bash', '-eo', 'pipefail', '-c', {code!r}], check=True)")
        else:
            assert language in ("text", "sh", "toml", "mermaid"), f"unknown block '{language}'"
    return "\n".join(lines)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_code_blocks_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(program_for(page), encoding="utf-8")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    run = subprocess.run(
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
