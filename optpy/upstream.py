"""Builders for MLIR's own dialects, imported on first use: `from optpy.upstream import arith`."""

from typing import Any

from optpy.bindings import submodule


def __getattr__(dialect: str) -> Any:
    if dialect.startswith("_"):
        raise AttributeError(dialect)
    return submodule(f"dialects.{dialect}")
