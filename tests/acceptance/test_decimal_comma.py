"""A host program, a shell or a service whose locale writes one half as 0,5."""

import json
import locale
import shutil
import subprocess

import numpy as np
import pytest

import weft
from support import tiny_models
from support.cli import SOURCE_DIR
from support.cli import weft as weft_command
from support.daemon import serving
from support.generation import assert_same
from support.graphs import parse
from support.package import identity_model
from support.search_cases import in_weft_keys

GERMAN = "de_DE.UTF-8"
EXAMPLE = SOURCE_DIR / "examples/g2p"
RECORDED = (tiny_models.FIXTURES.parent / "search/cases.jsonl").read_text().splitlines()


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / GERMAN], check=True)
    return folder


@pytest.fixture(autouse=True)
def _german(locales, monkeypatch):
    """In this process and in its children."""
    before = locale.setlocale(locale.LC_ALL)
    with monkeypatch.context() as changed:
        changed.setenv("LOCPATH", str(locales))
        changed.setenv("LC_ALL", GERMAN)
        locale.setlocale(locale.LC_ALL, "")
        assert locale.str(0.5) == "0,5"
        yield
        assert locale.str(0.5) == "0,5"
    locale.setlocale(locale.LC_ALL, before)


def run(text, x, opset=18):
    return weft.InferenceSession(parse(text, opset).SerializeToString()).run(None, {"x": x})[0]


def test_cast_reads_and_writes_a_point():
    words = np.array(["0.5", "-1.25e2"], object)
    numbers = run("(string[2] x) => (float[2] y) { y = Cast<to = 1>(x) }", words)
    assert numbers.tolist() == [0.5, -125]
    text = run("(float[2] x) => (string[2] y) { y = Cast<to = 8>(x) }", np.float32([0.5, 1.25]))
    assert text.tolist() == ["0.5", "1.25"]
    with pytest.raises(weft.Error, match="0,5"):
        run("(string[1] x) => (float[1] y) { y = Cast<to = 1>(x) }", np.array(["0,5"], object))


def test_an_operator_that_is_rewritten_keeps_its_fractions():
    size = np.array(8, np.int64)
    found = run("(int64 x) => (float[8] y) { y = BlackmanWindow<periodic = 0>(x) }", size)
    np.testing.assert_allclose(found, np.blackman(8), atol=1e-6)


@pytest.mark.parametrize("given_in", ["request", "keys", "INI file", "JSON file"])
def test_a_fraction_reaches_the_search(given_in, tmp_path):
    case = next(
        case
        for case in map(json.loads, RECORDED)
        if case["family"] == "t5"
        and case["settings"].get("length_penalty", 0) % 1
        and case["settings"].get("num_beams", 1) > 1
    )
    keys = in_weft_keys(case["settings"])
    penalty = {"length_penalty": keys.pop("length_penalty")}
    folder = shutil.copytree(tiny_models.folder("t5"), tmp_path / "t5")
    if given_in == "INI file":
        ini = "[decoder t5]\nmodel = .\nlength_penalty = {length_penalty}\n"
        (folder / "weft.ini").write_text(ini.format(**penalty))
    if given_in == "JSON file":
        path = folder / "generation_config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | penalty))
    decoder = weft.Decoder(folder, settings=penalty if given_in == "keys" else {})
    found = decoder.decode(case["ids"], **keys, **(penalty if given_in == "request" else {}))
    assert_same([vars(each) for each in found], case["answer"])


def test_a_comma_is_still_refused():
    with pytest.raises(weft.ConfigError, match=r'"0,5", but must be a number, such as 0\.5'):
        weft.Decoder(EXAMPLE, settings={"length_penalty": "0,5"})


@pytest.mark.parametrize("flags", [["--json"], ["--set", "n_best=2"]])
def test_the_command_reads_and_prints_a_point(flags):
    command = ["decode", EXAMPLE, "world", "--set", "length_penalty=0.5", *flags]
    printed = weft_command(*command).stdout
    assert "-0." in printed
    assert printed == weft_command(*command, env={"LC_ALL": "C"}).stdout


def test_the_daemon_reads_and_writes_a_point(tmp_path):
    (tmp_path / "same.onnx").write_bytes(identity_model("float32"))
    x = {"name": "x", "datatype": "FP32", "shape": [2], "data": [0.5, -1.25]}
    with serving(tmp_path, "[session same]\nmodel = same.onnx\n") as daemon:
        answer = daemon.request("/v2/models/same/infer", {"inputs": [x]})
        assert answer.json()["outputs"][0]["data"] == x["data"]
        assert 'le="0.' in daemon.request("/metrics").body.decode()
