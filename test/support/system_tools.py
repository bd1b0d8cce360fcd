"""Programs that some tests need and pip cannot install."""

import os
import shutil

import pytest


def system_tool(name):
    """Its path. Without it the test is skipped, but not under .ci/run, where that is a failure."""
    if path := shutil.which(name):
        return path
    give_up = pytest.fail if os.environ.get("OPTPY_REQUIRE_TOOLS") else pytest.skip
    return give_up(f"this test needs '{name}'")
