"""Finds a wider element type for an operator that ONNX does not define on the one at hand."""

from functools import cache
from typing import Any

import numpy as np
from onnx import defs, helper

from optpy import Error
from optpy.translate.onnx.export.operators import OPSET
from optpy.translate.onnx.tensors import type_name

DType = np.dtype[Any]

# The types that hold every value of a narrower one, the cheapest first.
_WIDER = [np.dtype(kind) for kind in (np.int32, np.int64)]
# What the standard allows but onnxruntime lacks.
_AVOIDED = {("Where", np.dtype(kind)) for kind in (np.bool_, np.int16, np.uint16)}


@cache
def data_inputs(operator: str, count: int) -> list[int]:
    """Which of `count` inputs have the type that the operator computes in."""
    formals = defs.get_schema(operator, OPSET).inputs
    main = formals[1 if operator == "Where" else 0].type_str
    return [n for n in range(count) if formals[min(n, len(formals) - 1)].type_str == main]


@cache
def type_to_compute_in(operator: str, dtype: DType) -> DType:
    """`dtype` if the operator takes it, else a type that it takes and that loses nothing."""
    allowed = defs.get_schema(operator, OPSET).inputs[1 if operator == "Where" else 0].types
    wider = [wide for wide in _WIDER if dtype.itemsize < wide.itemsize and dtype.kind != "f"]
    # Negation wraps in the same way with and without a sign.
    for candidate in (dtype, *wider, *([np.dtype(np.int64)] if operator == "Neg" else [])):
        name = type_name(helper.np_dtype_to_tensor_dtype(candidate))
        if f"tensor({name})" in allowed and (operator, candidate) not in _AVOIDED:
            return candidate
    raise Error(f"ONNX has no {operator} for {dtype}, nor for a type that holds all its values")
