import random
import re

import pytest

import optpy
from optpy.diff import align, unified
from optpy.script.notation import SCRIPT


def function(ops, result):
    lines = [f"%{name} = arith.{kind} %{a}, %{b} : i32" for name, kind, a, b in ops]
    return str(
        optpy.parse(
            "\n".join(["func.func @f(%0: i32) -> i32 {", *lines, f"return %{result} : i32 }}"])
        )
    )


def changes(*compared):
    return [line for line in unified(*compared).splitlines() if line[0] in "+-"]


def chain(length, seed):
    choose = random.Random(seed)
    return [
        (n, choose.choice(["addi", "muli"]), n - 1, choose.randrange(n))
        for n in range(1, length + 1)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_a_dead_op_among_a_thousand_like_it_is_one_line(seed):
    ops = chain(1000, seed)
    at = random.Random(seed).randrange(1000)
    old = function([*ops[:at], ("dead", "addi", at, at), *ops[at:]], 1000)
    assert [line[0] for line in changes(old, function(ops, 1000))] == ["-"]


@pytest.mark.parametrize("seed", range(10))
def test_scattered_changes_do_not_spread(seed):
    ops = chain(1000, seed)
    edited = list(ops)
    for at in (900, 500, 100):
        edited[at] = (at + 1, "subi", *ops[at][2:])
        edited.insert(at - 50, (f"new{at}", "addi", 0, 0))
    assert len(changes(function(ops, 1000), function(edited, 1000))) == 9


def test_a_use_that_moves_to_another_value_shows():
    ops = [(1, "addi", 0, 0), (2, "muli", 0, 0)]
    old, new = function([*ops, (3, "subi", 1, 2)], 3), function([*ops, (3, "subi", 2, 1)], 3)
    assert changes(old, new) == [
        "-    %2 = arith.subi %0, %1 : i32",
        "+    %2 = arith.subi %1, %0 : i32",
    ]


def test_blocks_arguments_aliases_and_locations_may_be_renumbered():
    source = """func.func @f(%n: index, %c: i1) {{
      {}
      cf.br ^last
    ^last:
      affine.for %i = 0 to 4 {{ %0 = affine.apply affine_map<(d) -> (d + 2)>(%i) }}
      affine.for %i = 0 to 8 {{ %0 = affine.apply affine_map<(d) -> (d + 3)>(%i) }}
      return
    }}"""
    extra = "%x = affine.apply affine_map<(d) -> (d + 1)>(%n)\n cf.br ^next\n^next:"
    old, new = (
        optpy.parse(source.format(text)).operation.get_asm(enable_debug_info=True)
        for text in (extra, "")
    )
    found = changes(*(re.sub(r"(?m)^#loc.*\n", "", text) for text in (old, new)))
    assert len(found) == 4 and all(line[0] == "-" for line in found)
    assert "loc(" in old


def test_a_scripts_names_may_be_renumbered():
    ops = [(1, "addi", 0, 0), (2, "muli", 1, 1)]
    texts = function([("dead", "addi", 0, 0), *ops], 2), function(ops, 2)
    old, new = (optpy.emit(optpy.parse(text), "script") for text in texts)
    assert (len(changes(old, new)), len(changes(old, new, SCRIPT))) == (3, 1)


def test_names_in_strings_count():
    assert len(changes('x {a = "%1"}', 'x {a = "%2"}')) == 2


@pytest.mark.parametrize("seed", range(20))
def test_every_line_is_there_once_and_only_like_lines_pair(seed):
    old, new = (function(chain(30, seed + side), 30).splitlines() for side in (0, 1))
    rows = align(old, new)
    assert [row.old for row in rows if row.old is not None] == list(range(len(old)))
    assert [row.new for row in rows if row.new is not None] == list(range(len(new)))
    for row in rows:
        assert None in row or re.sub(r"%\w+", "", old[row.old]) == re.sub(r"%\w+", "", new[row.new])
    assert unified("\n".join(old), "\n".join(old)) == ""
