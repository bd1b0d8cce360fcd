import numpy as np
import pytest
from sample_dialect import Print, Table

import optpy
from optpy.arrays import tensor_type

RANDOM = np.random.default_rng(0)
ARRAYS = [
    RANDOM.normal(size=(9, 7)).astype("f4").T,
    RANDOM.normal(size=40).astype("f2"),
    RANDOM.integers(0, 2, 50).astype(bool),
    RANDOM.integers(0, 255, 33).astype("u1"),
    np.arange(30, dtype=">i4"),
    np.array([0.0] * 99 + [-0.0]),
    np.array([np.nan, -np.inf, -0.0], "f4"),
    np.zeros((0, 3), "i8"),
    np.array(True),
]


def holding(*arrays):
    module = optpy.Module.create()
    with module.building():
        Print([Table(array) for array in arrays])
    return module


@pytest.mark.parametrize("name", ["saved.mlir", "saved.mlirbc"])
def test_a_saved_file_is_complete_bit_for_bit(tmp_path, name):
    module = holding(*ARRAYS)
    module.save(tmp_path / name)
    loaded = optpy.load(tmp_path / name)
    for op, array in zip(optpy.walk(loaded, Table), ARRAYS, strict=True):
        native = array.astype(array.dtype.newbyteorder("="))
        assert (op.value.shape, op.value.dtype) == (native.shape, native.dtype)
        assert op.value.tobytes() == native.tobytes()
    assert "optpy.constants" not in str(loaded) + str(module)


def test_equal_data_is_stored_once_and_a_splat_not_at_all():
    data = np.arange(64.0)
    module = holding(data, data.reshape(8, 8), np.broadcast_to(np.float32(1), (2**20, 2**10)))
    assert len(module.context.constants.arrays) == 1
    with module.building():
        assert optpy.walk(module, Table)[2].result.type == tensor_type((2**20, 2**10), "f4")


def test_changing_the_callers_array_does_not_change_the_module():
    data = np.arange(64.0)
    module = holding(data)
    data[1] = -1
    assert optpy.walk(module, Table)[0].value[1] == 1


def test_the_store_drops_what_no_module_refers_to():
    class Drop(optpy.Pass, name="test-drop-prints"):
        def run(self, op):
            optpy.erase(optpy.walk(op, Print)[0])

    pipeline = optpy.Pipeline("builtin.module(test-drop-prints,cse)")
    module = holding(np.arange(64.0))
    copy = module.clone()
    pipeline.run(module)
    assert optpy.walk(copy, Table)[0].value[63] == 63
    pipeline.run(copy)
    assert not module.context.constants.arrays


def test_missing_and_damaged_data_are_named():
    module = holding(np.arange(64.0))
    with pytest.raises(optpy.Error, match="data of a constant is missing"):
        optpy.parse(str(module))
    text = optpy.emit(module)
    with pytest.raises(optpy.Error, match="is damaged"):
        optpy.parse(text.replace("f03f", "f03e"))
    with pytest.raises(optpy.Error, match="cut short"):
        optpy.parse(text[:-200])
