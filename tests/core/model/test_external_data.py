"""Tensors in other files, and models that are too large for protobuf."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from support.cli import WeftError, run_model
from support.graphs import floats, parse

WEIGHTS = floats(4, 3)
ROWS = np.array([3, 0])
GIB = 1 << 30


def lookup_model() -> onnx.ModelProto:
    return parse("(int64[n] rows) => (float[n, ?] y) { y = Gather (table, rows) }")


def save_external(path: Path, shape: tuple[int, ...] = WEIGHTS.shape, **entries: object) -> Path:
    model = lookup_model()
    table = model.graph.initializer.add(name="table", data_type=TensorProto.FLOAT, dims=shape)
    table.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        table.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    return path


def write_sparse(path: Path, head: bytes, gap: int, tail: bytes) -> None:
    with path.open("wb") as file:
        file.write(head)
        file.seek(gap, 1)
        file.write(tail)


def assert_looks_up(path: Path) -> None:
    np.testing.assert_array_equal(run_model(path, {"rows": ROWS})[0], WEIGHTS[ROWS])


@pytest.mark.parametrize("offset", [0, 1, 5 * GIB + 2])
def test_data_may_lie_at_any_offset(offset: int, tmp_path: Path) -> None:
    (tmp_path / "parts").mkdir()
    write_sparse(tmp_path / "parts/..data", b"", offset, WEIGHTS.tobytes() + b"more")
    assert_looks_up(save_external(tmp_path / "model.onnx", location="parts/..data", offset=offset))


def test_model_and_data_may_be_links_as_in_a_hub_cache(tmp_path: Path) -> None:
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    save_external(tmp_path / "blobs/3f9a", location="model.onnx_data", length=WEIGHTS.nbytes)
    (tmp_path / "blobs/c071").write_bytes(WEIGHTS.tobytes())
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/3f9a")
    (tmp_path / "snapshot/model.onnx_data").symlink_to("../blobs/c071")
    assert_looks_up(tmp_path / "snapshot/model.onnx")


def test_a_bare_file_name_finds_its_data(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("data").write_bytes(WEIGHTS.tobytes())
    assert_looks_up(save_external(Path("model.onnx"), location="./data"))


@pytest.mark.parametrize("location", ["{top}/data", "../data", "inner/../../data"])
def test_a_location_outside_the_folder_is_refused(location: str, tmp_path: Path) -> None:
    (tmp_path / "model/inner").mkdir(parents=True)
    (tmp_path / "data").write_bytes(WEIGHTS.tobytes())
    path = save_external(tmp_path / "model/model.onnx", location=location.format(top=tmp_path))
    with pytest.raises(WeftError, match="must stay within the model's folder"):
        run_model(path, {"rows": ROWS})


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (
            {"location": "data", "offset": 4},
            "48 bytes at offset 4 of .*/data, but .* only 48 bytes",
        ),
        ({"location": "data", "offset": 2**64 - 1}, "only 48 bytes"),
        ({"location": "data", "offset": 2**64}, "not a number of bytes"),
        ({"location": "data", "offset": -4}, "not a number of bytes"),
        ({"location": "data", "length": 44}, "take 48 bytes, but its length in data is 44"),
        ({"location": "pointer"}, "a Git LFS pointer"),
        ({"location": "gone"}, "/gone: cannot open the file: No such file"),
        ({}, "no location"),
    ],
)
def test_bad_data_names_the_tensor(entries: dict, message: str, tmp_path: Path) -> None:
    (tmp_path / "data").write_bytes(WEIGHTS.tobytes())
    (tmp_path / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(WeftError, match=f'initializer "table": .*{message}'):
        run_model(save_external(tmp_path / "model.onnx", **entries), {"rows": ROWS})


@pytest.mark.parametrize("one_file", [True, False])
def test_slice_indices_and_attribute_tensors_may_be_external(
    one_file: bool, tmp_path: Path
) -> None:
    model = parse(
        """(float[4, 3] x) => (float[2, 3] y) {
            part = Slice (x, starts, ends)
            y = Add (part, shift)
        }""",
        starts=[1],
        ends=[3],
    )
    shift = onnx.numpy_helper.from_array(floats(3), "shift")
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["shift"], value=shift))
    onnx.save(
        model,
        tmp_path / "model.onnx",
        save_as_external_data=True,
        all_tensors_to_one_file=one_file,
        size_threshold=0,
        convert_attribute=True,
    )
    (found,) = run_model(tmp_path / "model.onnx", {"x": WEIGHTS})
    np.testing.assert_array_equal(found, WEIGHTS[1:3] + floats(3))


def field_head(number: int, size: int) -> bytes:
    """The tag and length of a protobuf field of `size` bytes."""
    head = bytearray([number << 3 | 2])
    while size >= 0x80:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size])


def inline_head(shape: tuple[int, int], size: int) -> bytes:
    """A model up to the table's raw_data, which is the last field at every level."""
    model = lookup_model()
    head = TensorProto(name="table", data_type=TensorProto.FLOAT, dims=shape).SerializeToString()
    head += field_head(TensorProto.RAW_DATA_FIELD_NUMBER, size)
    head = field_head(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, len(head) + size) + head
    head = model.graph.SerializeToString() + head
    model.ClearField("graph")
    return model.SerializeToString() + field_head(model.GRAPH_FIELD_NUMBER, len(head) + size) + head


@pytest.mark.parametrize("storage", ["inline", "external"])
def test_a_model_over_2_gb_runs(storage: str, tmp_path: Path) -> None:
    first, last = floats(2, 1024)
    shape = (2 * GIB // first.nbytes + 100, 1024)
    size = shape[0] * first.nbytes
    path = tmp_path / "model.onnx"
    if storage == "inline":
        data, head = path, inline_head(shape, size)
    else:
        data, head = tmp_path / "data", b""
        save_external(path, shape, location="data", length=size)
    write_sparse(data, head + first.tobytes(), size - 2 * first.nbytes, last.tobytes())
    try:
        (found,) = run_model(path, {"rows": np.array([shape[0] - 1, 0, 1000])})
    finally:
        data.unlink()
    np.testing.assert_array_equal(found, [last, first, np.zeros(1024)])
