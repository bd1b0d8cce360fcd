"""Keeps the tables that end docs/flags.md current. Run this file as a script to write them."""

from pathlib import Path

from optpy.driver.flags import dashed, groups_of
from optpy.driver.opt_flags import REFUSED, OptFlags

PAGE = Path(__file__).parents[2] / "docs" / "flags.md"
MARKER = "<!-- Generated from here on: python test/driver/test_flag_tables.py -->\n"


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return f"\n### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)


def row(flag):
    spellings = [flag.usage, *map(dashed, flag.names[1:])]
    return [", ".join(f"`{spelling}`" for spelling in spellings), flag.help.replace("*", r"\*")]


def current_page():
    tables = [
        table(title, ["Flag", "Effect"], map(row, flags)) for title, flags in groups_of(OptFlags)
    ]
    refused = ([f"`--{name}`", reason] for name, reason in REFUSED.items())
    tables.append(table("Flags of mlir-opt that are refused", ["Flag", "Why"], refused))
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "".join(tables)


def test_the_tables_are_current():
    assert PAGE.read_text(encoding="utf-8") == current_page(), f"run: python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
