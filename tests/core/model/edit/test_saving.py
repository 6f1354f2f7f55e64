"""An edit's output: where it goes, and that a failure loses nothing."""

import os
import resource
import subprocess

import numpy as np
import onnx
import pytest

from support.cli import PROGRAM, run_model
from support.editing import assert_gives, edit, external_entries, refusal, save
from support.graphs import floats, parse
from support.memory import peak_bytes

X = {"x": floats(64)}
A, B = floats(64, 64, seed=1) / 8, floats(64, 64, seed=2) / 8
EXPECTED = [X["x"] @ A @ A @ B]
MODEL = parse(
    "(float[64] x) => (float[64] y) { s = MatMul(x, a) t = MatMul(s, copy) y = MatMul(t, b) }",
    a=A,
    copy=A,
    b=B,
)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_external_tensors_follow_the_model_to_another_folder(tmp_path):
    source = save(MODEL, tmp_path / "old" / "m.onnx", "weights.bin")
    before = files_in(source.parent)
    edit("dedupe", source, out=tmp_path / "m.onnx")
    assert files_in(source.parent) == before
    (source.parent / "weights.bin").unlink()
    assert (tmp_path / "m.onnx.data").stat().st_size == A.nbytes + B.nbytes
    assert_gives(tmp_path / "m.onnx", X, EXPECTED)


@pytest.mark.parametrize("data", [None, "m.onnx.data"])
def test_the_input_can_be_the_output_and_keeps_its_permissions(data, tmp_path):
    path = save(MODEL, tmp_path / "m.onnx", data)
    path.chmod(0o640)
    assert len(edit("dedupe", path, out=path).graph.initializer) == 2
    assert set(files_in(tmp_path)) == {"m.onnx", data or "m.onnx"}
    assert path.stat().st_mode & 0o777 == 0o640
    assert_gives(path, X, EXPECTED)


@pytest.mark.parametrize("data", [None, "m.onnx.data"])
@pytest.mark.parametrize("verb", ["dedupe", "externalize", "embed"])
@pytest.mark.parametrize("room", [100, 20_000])
def test_a_full_disk_loses_nothing(room, verb, data, tmp_path):
    path = save(MODEL, tmp_path / "m.onnx", data)
    before = files_in(tmp_path)
    result = subprocess.run(
        [PROGRAM, "edit", verb, path, "-o", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert "cannot write: File too large" in result.stderr
    assert files_in(tmp_path) == before


def test_a_file_that_the_input_needs_is_not_replaced(tmp_path):
    """As after `mv m.onnx original.onnx`."""
    source = save(MODEL, tmp_path / "original.onnx", "m.onnx.data")
    before = files_in(tmp_path)
    for arguments in (
        ["dedupe", source, "-o", tmp_path / "m.onnx"],
        ["embed", source, "-o", tmp_path / "m.onnx.data"],
        ["externalize", source, "--data", "original.onnx", "-o", tmp_path / "new.onnx"],
    ):
        assert f"would destroy {source}" in refusal(*arguments)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("verb", ["dedupe", "externalize"])
def test_editing_a_link_in_place_leaves_the_shared_file_alone(tmp_path, verb):
    target = save(MODEL, tmp_path / "blobs" / "1234")
    link = tmp_path / "m.onnx"
    link.symlink_to(target)
    before = files_in(target.parent)
    edit(verb, link, out=link)
    assert not link.is_symlink()
    assert files_in(target.parent) == before
    assert_gives(link, X, EXPECTED)


def test_a_link_to_another_file_is_written_through(tmp_path):
    (tmp_path / "target").write_text("old")
    link = tmp_path / "out.onnx"
    link.symlink_to(tmp_path / "target")
    edit("dedupe", save(MODEL, tmp_path / "m.onnx"), out=link)
    assert link.is_symlink()
    assert_gives(link, X, EXPECTED)


def test_the_output_can_be_a_pipe(tmp_path):
    command = [PROGRAM, "edit", "embed", save(MODEL, tmp_path / "m.onnx", "w"), "-o", "/dev/stdout"]
    assert onnx.load_from_string(subprocess.check_output(command)) == MODEL


def test_bad_files_are_named(tmp_path):
    source = save(MODEL, tmp_path / "m.onnx", "w.bin")
    out = tmp_path / "out.onnx"
    assert "no/out.onnx: cannot create" in refusal("embed", source, "-o", tmp_path / "no/out.onnx")
    assert "this is a directory" in refusal("embed", source, "-o", tmp_path)
    assert "none.onnx: cannot open" in refusal("embed", tmp_path / "none.onnx", "-o", out)
    os.truncate(tmp_path / "w.bin", 40_000)
    assert 'm.onnx: tensor "b": it needs 16384 bytes' in refusal("dedupe", source, "-o", out)
    assert set(files_in(tmp_path)) == {"m.onnx", "w.bin"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give a VERB"),
        ("shrink m -o out", 'unknown verb "shrink"'),
        ("dedupe m", "-o OUT"),
        ("dedupe m n -o out", "dedupe takes one MODEL"),
        ("merge-decoders m -o out", "takes two models"),
        ("embed m --strict -o out", "embed takes no --strict"),
        ("externalize m --least-bytes 1k -o out", "must be a whole number"),
    ],
)
def test_wrong_usage(arguments, cause):
    assert cause in refusal(*arguments.split(), status=2)


def hollow_model(folder, count):
    """It picks from `count` external bytes, which are zeros but the last, and take no disk."""
    model = parse("(int64[1] at) => (uint8[1] y) { y = Gather(w, at) }")
    tensor = model.graph.initializer.add(name="w", data_type=2, dims=[count], data_location=1)
    tensor.external_data.add(key="location", value="w.bin")
    with (folder / "w.bin").open("wb") as data:
        data.seek(count - 1)
        data.write(b"\7")
    return save(model, folder / "m.onnx")


def test_embedding_over_2_gb_is_refused(tmp_path):
    message = refusal("embed", hollow_model(tmp_path, 2**31), "-o", tmp_path / "out.onnx")
    assert "over protobuf's limit of 2 GB" in message
    assert {path.name for path in tmp_path.iterdir()} == {"m.onnx", "w.bin"}


@pytest.mark.parametrize("verb", ["dedupe", "embed"])
def test_weights_stream_through_little_memory(verb, tmp_path):
    count = 96 << 20
    out = tmp_path / "out.onnx"
    small = peak_bytes("edit", verb, save(MODEL, tmp_path / "small.onnx"), "-o", out)
    assert peak_bytes("edit", verb, hollow_model(tmp_path, count), "-o", out) < small + count / 4
    assert run_model(out, {"at": np.array([count - 1])})[0] == 7
    for path in tmp_path.iterdir():
        path.unlink()


def test_tensors_that_shared_their_bytes_still_do(tmp_path):
    path = save(MODEL, tmp_path / "m.onnx", "w.bin")
    model = onnx.load(path, load_external_data=False)
    first, copy, _ = model.graph.initializer
    del copy.external_data[:]
    copy.external_data.extend(first.external_data)
    copy.external_data.add(key="checksum", value="stale")
    result = edit("slices-int32", save(model, path), out=tmp_path / "out.onnx")
    assert external_entries(result.graph.initializer[0]) == external_entries(
        result.graph.initializer[1]
    )
    assert_gives(tmp_path / "out.onnx", X, EXPECTED)
