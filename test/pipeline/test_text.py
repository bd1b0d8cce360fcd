import re

import pytest
import sample_passes  # noqa: F401
from hypothesis import given, settings, strategies as st

from optpy import Error, Pipeline
from optpy.pipeline import native, survey

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("builtin.module(▸cs)", "did you mean 'cse'?"),
        ("builtin.module(▸func.fnuc(cse))", "did you mean 'func.func'?"),
        ("builtin.module(▸func(cse))", "did you mean 'func.func'?"),
        ("builtin.module(▸arith.addi(cse))", "isolated from above"),
        ("builtin.module(\n\tcse,\n  ▸mrak\n)", "did you mean 'mark'?"),
        ("builtin.module(▸mark)", "write func.func(mark)"),
        ("builtin.module(func.func(▸sparsifier))", "runs on 'builtin.module'"),
        ("builtin.module(func.func(▸to-llvm))", "runs on 'builtin.module'"),
        ("mark{ ▸txet=a}", "did you mean 'text'?"),
        ("misbehave{only=f ▸how=nicely}", "takes <raise|invalid"),
        ("canonicalize{▸top-dwn=1}", "did you mean 'top-down'?"),
        ("canonicalize{▸max-iterations=x}", "'x' value invalid"),
        ("▸canonicalize(top-down)", "go in braces"),
        ("builtin.module▸(cse", "never closed"),
        ("cse▸{a", "never closed"),
        ("cse▸)", "unmatched"),
        ("inline{default-pipeline=▸\udcff}", "not UTF-8"),
        ("cse ▸cse", "expected ','"),
        ("any(cse,▸)", "expected the name"),
        ("any(" * 64 + "any▸(" * 1 + "any(" * 5000, "deeper than the limit"),
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_a_fault_has_a_caret_under_it(text, words, capfd):
    with pytest.raises(Error) as caught:
        Pipeline(text.replace("▸", ""))
    *lines, last = text.partition("▸")[0].split("\n")
    assert caught.value.diagnostics[0].position[1:3] == (len(lines) + 1, len(last) + 1)
    assert words in caught.value.message and capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (
            "\r\n builtin.module (\n\tcse ,\r\n inline { max-iterations=2\n}\n)\n",
            "cse,inline{max-iterations=2}",
        ),
        ("cse,mark,tally", "cse,func.func(mark{text=seen}),tally{key=tally}"),
        ("mark{text='a}, b'}", 'func.func(mark{text="a}, b"})'),
        ("polish{label=x}", "func.func(cse,mark{text=x}),symbol-dce"),
        ("func.func(cse),llvm.func(cse),func.func(sccp)", "func.func(cse,sccp),llvm.func(cse)"),
        ("any(cse),any(sccp)", "any(cse),any(sccp)"),
    ],
)
def test_what_text_means(text, expected):
    assert str(Pipeline(text)) == f"builtin.module({expected})"


@pytest.mark.parametrize(
    "name", sorted({*native.table().pipelines} - {*native.INDIVISIBLE_PIPELINES})
)
def test_a_native_pipeline_expands_to_the_same_passes(name):
    ours = ",".join(step.spelt_out for step in Pipeline(name).root.steps())
    assert ours.split() == re.sub(r"[\w.]+\(|\)", "", native.spelt_out(name, "")).split()


def test_the_table_of_native_passes_is_current():
    assert survey.render(survey.survey()) == native.TABLE.read_text()


LEAVES = st.sampled_from(["cse", "tally", "tally{key='a b'}", "inline{max-iterations=2}"])
ANCHORS = st.sampled_from(["any", "builtin.module", "func.func", "gpu.module"])
TREES = st.recursive(
    LEAVES,
    lambda inner: st.builds(
        "{} ( {} )".format, ANCHORS, st.lists(inner, max_size=3).map(" ,\n".join)
    ),
)
PIECES = [
    *"(){},='\" \n\\é\0\udcff",
    "cse",
    "mark",
    "text=",
    "any",
    "func.func",
    "canonicalize",
    "polish",
]


@SEEDED
@given(TREES)
def test_printed_text_parses_back(text):
    printed = str(Pipeline(f"builtin.module({text})"))
    assert str(Pipeline(printed)) == printed and printed.count("cse") == text.count("cse")


@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_pipeline_or_a_located_error(text):
    try:
        Pipeline(text)
    except Error as error:
        assert error.diagnostics[0].position.line >= 1
