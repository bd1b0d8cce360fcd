import pytest
from hypothesis import given, settings, strategies as st
from opt_command import opt, refusal

from optpy.driver.expected import DiagnosticChecker
from optpy.errors import Diagnostic, Error, Position
from optpy.source import Source

BAD = "func.func @f() -> i1 { return }"


@pytest.mark.parametrize(
    "source",
    [
        f"{BAD} // expected-error {{{{has 0 operands}}}}",
        f"// expected-error @+2 {{{{has 0 operands}}}}\n\n{BAD}",
        f"{BAD}\r\n// expected-error@-1 {{{{has 0 operands}}}} \r\n",
        f"{BAD}\n// expected-error @above {{{{(@f)}}}}",
        f"{BAD} // expected-error-re {{{{{{{{[[:digit:]]+}}}} operands, but {{{{.*}}}} (@f)}}}}",
        "// expected-error @unknown {{0 operands}}\nfunc.func @f() -> i1 { return loc(unknown) }",
        "// expected-error @below {{redefinition}}\n// expected-note @below {{see existing}}\n"
        "func.func private @f() func.func private @f()",
        "\n" * 3 + f"// -----\n{BAD} // expected-error {{{{has 0}}}}\n// -----\n",
    ],
)
def test_met_expectations_pass_in_silence(source):
    outcome = opt("--verify-diagnostics", "--split-input-file", stdin=source)
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (BAD, "<stdin>:1:24: error: unexpected error: 'func.return' op has 0"),
        ("\n// expected-remark {{x}}", '<stdin>:2:4: error: expected remark "x" was not produced'),
        (
            f"{BAD} // expected-warning {{{{has 0}}}}",
            "'error' diagnostic emitted when expecting a 'warning'",
        ),
        (f"// expected-error {{{{has 0}}}}\n{BAD}", "unexpected error"),
        ("// expected-error-re {{a {{(}} b}}", "invalid regex"),
        ("// expected-error-re {{a {{b}}", "no end"),
    ],
)
def test_the_rest_fails(source, words):
    outcome = opt("--verify-diagnostics", stdin=source)
    assert outcome.status == 1 and words in outcome.err


@pytest.mark.parametrize(
    ("regex", "matches"),
    [
        ("[[:graph:]]", True),
        ("[[:print:][:cntrl:]]+", True),
        (r"[^\]", True),
        ("[]0]", True),
        ("[^]0]", False),
        ("[/-1]", True),
        (r"\d", False),
        (r"[\d]", False),
    ],
)
def test_regular_expressions_are_those_of_posix(regex, matches):
    source = BAD + " // expected-error-re {{has {{" + regex + "}} operands}}"
    outcome = opt("--verify-diagnostics", stdin=source)
    assert (outcome.status == 0) == matches and "invalid regex" not in outcome.err


def test_a_malformed_expectation_fails_only_its_chunk():
    source = "// expected-error-re {{a {{[[:word:]]}} b}}\n// -----\nmodule @b {}"
    outcome = opt("--verify-diagnostics=", "--split-input-file=", stdin=source)
    assert outcome.status == 1 and "no character class" in outcome.err and "@b" in outcome.out


def test_notes_are_checked_even_if_they_would_not_be_shown():
    source = "func.func private @f()\nfunc.func private @f() // expected-error {{redefinition}}"
    flags = ["--verify-diagnostics", "--mlir-disable-diagnostic-notes"]
    assert "unexpected note" in refusal(*flags, stdin=source)


def test_only_expected():
    flag = "--verify-diagnostics=only-expected"
    assert opt(flag, stdin=BAD).status == 0
    assert "was not produced" in refusal(flag, stdin=f"{BAD} // expected-error {{{{other}}}}")


def test_warnings_remarks_and_the_failure_of_a_python_pass_can_be_expected():
    source = """
    module attributes {transform.with_named_sequence} { // expected-remark {{hello}}
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        transform.debug.emit_remark_at %root, "hello" : !transform.any_op
        transform.yield
      }
      func.func private @f() // expected-error {{a slip}}
    }
    // expected-warning @below {{ignoring unknown external resources}}
    {-# external_resources: { some: { key: true } } #-}"""
    outcome = opt("--transform-interpreter", "--misbehave", "--verify-diagnostics", stdin=source)
    assert (outcome.status, outcome.err) == (0, "")
    flags = ["--verify-diagnostics", "--mlir-diagnostic-verbosity-level=errors"]
    assert opt("--transform-interpreter", "--misbehave", *flags, stdin=source).status == 0
    quiet = opt(
        "--transform-interpreter", "--mlir-diagnostic-verbosity-level=warnings", stdin=source
    )
    assert "warning: " in quiet.err and "remark: " not in quiet.err


def test_chunks_keep_true_lines_and_outlive_a_failure():
    outcome = opt(
        "--split-input-file", stdin=f"module @a {{}}\n// -----\n\n{BAD}\n// -----\nmodule @b {{}}"
    )
    assert outcome.status == 1 and outcome.err.startswith("<stdin>:4:24: error:")
    assert outcome.out == "module @a {\n}\n\n// -----\n// -----\nmodule @b {\n}\n\n"


def test_an_implicit_module_stands_at_its_marker_or_else_on_line_0():
    chunk = "// expected-error @-1 {{could not find}}\nfunc.func private @f()\n"
    source, flags = f"{chunk}// -----\n{chunk}", ["--split-input-file", "--verify-diagnostics"]
    assert opt("--transform-interpreter", *flags, stdin=source).status == 0
    two = "// expected-error @-1 {{single top-level}}\nmodule {}\nmodule {}\n"
    assert opt("--no-implicit-module", *flags, stdin=f"{two}// -----\n{two}").status == 0
    printed = opt("--split-input-file", "--mlir-print-debuginfo", stdin=source).out
    assert '#loc = loc("<stdin>":0:0)' in printed and '#loc = loc("<stdin>":3:9)' in printed


def test_markers_can_be_chosen():
    outcome = opt(
        "--split-input-file=// CUT", "--output-split-marker=// JOIN", stdin="\n// CUT\n// CAT\n"
    )
    assert outcome.out == "module {\n}\n\n// JOIN\nmodule {\n}\n\n"
    assert "<stdin>:3:5: warning: near miss" in outcome.err
    assert opt("--split-input-file", "--emit-bytecode", stdin="// -----").data.count(b"// --") == 1


PIECES = ["expected-", "error", "note", "-re", " ", "@", "+1", "-9", "above", "below", "unknown"]
PIECES += ["{{", "}}", "(", "[", "[[:alpha:]]", "*", "\\", "\n", "\r", "é", "expected-error-re {{"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join))
def test_any_comment_gives_expectations_or_a_located_error(text):
    try:
        checker = DiagnosticChecker(Source("in", text.encode()))
        checker.receive(Diagnostic("error", "a", Position("in", 1, 1)))
        problems = checker.problems()
    except Error as error:
        problems = error.diagnostics
    assert all(problem.position.line >= 1 for problem in problems)
