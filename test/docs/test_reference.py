"""Keeps the generated reference pages current. Run this file to rewrite them."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = {"graph.md": "--dialect=graph", "low.md": "--dialect=low", "passes.md": "--passes=*"}


def generate(*flags):
    # In a new process, where no other test's passes are registered.
    command = [sys.executable, "-m", "optpy.reference", *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.decode()


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    page = (ROOT / "docs" / "reference" / name).read_text(encoding="utf-8")
    assert page == generate(PAGES[name]), f"run: python {Path(__file__).relative_to(ROOT)}"


def test_a_plugin_gets_its_pages_too():
    plugin = f"--load={ROOT / 'examples' / 'toy' / 'toy.py'}"
    dialect, passes = generate(plugin, "--dialect=toy"), generate(plugin, "--passes=toy-*")
    assert "## `!toy.matrix`" in dialect and "| `lhs` | operand | `Matrix` |" in dialect
    assert "| `simplify` | `<bool>` | `true` |" in passes and "graph-" not in passes


if __name__ == "__main__":
    for name, flag in PAGES.items():
        (ROOT / "docs" / "reference" / name).write_text(generate(flag), encoding="utf-8")
