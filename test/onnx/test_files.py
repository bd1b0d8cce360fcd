"""Model files as people have them: with external data, in caches, cut short or not fetched."""

import io
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx_models import interpret, one_node

import optpy
from optpy.dialects import graph
from optpy.translate.onnx.tensors import DTYPES, array_from

X = np.ones(40, np.float32)
WEIGHT = np.arange(40.0)
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 160\n"


@pytest.fixture
def model(tmp_path):
    """The path of a model whose weight is in the file `weights` beside it."""
    path = tmp_path / "my model" / "m.onnx"
    path.parent.mkdir()
    proto, _ = one_node("Mul", [X, WEIGHT.tolist()])
    onnx.save(proto, path, save_as_external_data=True, location="weights", size_threshold=0)
    return path


def assert_loads(path):
    np.testing.assert_equal(interpret(optpy.load(path), {"x0": X})[0], WEIGHT)


def refusal(path):
    with pytest.raises(optpy.Error) as caught:
        optpy.load(path)
    assert str(caught.value).startswith(f"{path}: error: ")
    return str(caught.value)


def relocate(path, location):
    proto = onnx.load(path, load_external_data=False)
    proto.graph.initializer[0].external_data[0].value = location
    path.write_bytes(proto.SerializeToString())


def test_external_data_and_an_upper_case_extension(model):
    assert_loads(model.rename(model.with_suffix(".ONNX")))


def test_a_download_cache_of_links_to_blobs(model, tmp_path):
    (tmp_path / "blobs").mkdir()
    for number, name in enumerate(["m.onnx", "weights"]):
        link = model.parent / name
        link.rename(tmp_path / "blobs" / str(number))
        link.symlink_to(f"../blobs/{number}")
    assert_loads(model)


def test_a_link_to_a_model_finds_the_data_beside_its_target(model, tmp_path):
    (tmp_path / "link.onnx").symlink_to(model)
    assert_loads(tmp_path / "link.onnx")


def test_data_outside_the_folder_is_refused(model, tmp_path):
    elsewhere = (model.parent / "weights").rename(tmp_path / "weights")
    (model.parent / "link").symlink_to(elsewhere)
    for location in ("../weights", "sub/../../weights", str(elsewhere), "link"):
        relocate(model, location)
        assert "outside the model's folder" in refusal(model)


def test_data_that_is_short_not_fetched_or_missing(model):
    data = model.parent / "weights"
    data.write_bytes(data.read_bytes()[:100])
    assert "weight 'x1' is stored in bytes 0 to 160" in refusal(model)
    data.write_text(LFS_POINTER)
    assert "Git LFS pointer" in refusal(model)
    data.unlink()
    assert f"'{data}', which is missing" in refusal(model)


def test_a_model_that_was_not_fetched(model):
    model.write_text(LFS_POINTER)
    assert "Git LFS pointer" in refusal(model)


def test_every_truncation_is_refused(model):
    whole = one_node("Mul", [X, WEIGHT.tolist()])[0].SerializeToString()
    for length in range(len(whole)):
        model.write_bytes(whole[:length])
        assert "truncated" in refusal(model)


def test_damaged_bytes_give_a_module_or_an_error():
    attributes = {"kernel_shape": [2], "auto_pad": "SAME_UPPER"}
    whole = one_node("Conv", [X.reshape(1, 1, 40)] * 2, **attributes)[0].SerializeToString()
    random, refused = np.random.default_rng(0), 0
    for _ in range(400):
        damaged = io.BytesIO(whole)
        damaged.getbuffer()[random.integers(len(whole))] = int(random.integers(256))
        try:
            optpy.parse(damaged.getvalue(), "onnx").verify()
        except optpy.Error:
            refused += 1
    assert refused > 100


def test_an_ordinary_import_leaves_the_slow_onnx_package_alone(model):
    proto = onnx.load(model, load_external_data=False)
    for operator in ("HardSwish", "LeakyRelu", "Softplus", "ReduceL2"):
        proto.graph.node.append(onnx.helper.make_node(operator, ["y0"], [operator]))
    model.write_bytes(proto.SerializeToString())
    script = f"""if True:
        import sys, optpy
        from optpy.translate.onnx import protos
        optpy.load({str(model)!r})
        assert "onnx" not in sys.modules
        import onnx, pickle
        assert all(getattr(onnx, name) is getattr(protos, name) for name in protos.__all__)
        pickle.dumps(onnx.ModelProto())
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("code", DTYPES)
def test_tensors_that_list_their_numbers(code):
    dtype = DTYPES[code]
    ends = [graph.lowest(dtype), graph.highest(dtype), 1, 0]
    tensor = onnx.helper.make_tensor("t", code, [2, 2], np.array(ends, dtype).tolist())
    assert not tensor.raw_data
    np.testing.assert_equal(
        array_from(tensor, None), onnx.numpy_helper.to_array(tensor), strict=True
    )


def test_a_sparse_tensor():
    values = onnx.numpy_helper.from_array(np.float32([5, 7]))
    for indices in ([1, 2], [[0, 1], [1, 0]]):
        places = onnx.numpy_helper.from_array(np.array(indices))
        tensor = onnx.helper.make_sparse_tensor(values, places, [2, 2])
        assert array_from(tensor, None).tolist() == [[0, 5], [7, 0]]
