import pytest

from optpy.testing import check

SOURCE = "func.func @f() {\n %0 = arith.constant 1 : i8\n return\n}\n"


def test_check_passes_on_a_match_and_fails_otherwise():
    check("builtin.module(cse)", SOURCE + "// CHECK: @f\n// CHECK-NEXT: return")
    with pytest.raises(AssertionError, match=r"arith\.constant"):
        check("builtin.module(cse)", SOURCE + "// CHECK: arith.constant")


def test_a_source_with_no_check_lines_fails():
    with pytest.raises(AssertionError, match="No check strings"):
        check("builtin.module(cse)", SOURCE)
