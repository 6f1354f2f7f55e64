"""How files, the environment and flags choose a command's model and providers."""

import json
import shutil
from pathlib import Path

from support.cli import BUILD_DIR, weft


def provider_of_relu(*arguments, env=None):
    result = weft("inspect", "--placement", "--json", *arguments, env=env)
    assert (result.returncode, result.stderr) == (0, "")
    return next(n["provider"] for n in json.loads(result.stdout)["nodes"] if n["op"] == "Relu")


def test_each_session_has_its_own_providers_and_flags_come_first():
    Path("a café").mkdir()
    Path("model.onnx").rename("a café/my model.onnx")
    Path("a café/weft.ini").write_text(
        "[runtime]\nmodel = my model.onnx\n[session plain]\n"
        "[Session tiny]\nProviders = relu, cpu-blas\n",
        encoding="utf-8",
    )
    config = ("--config", "a café/weft.ini")
    assert provider_of_relu(*config, "--session", "plain") == "cpu-blas"
    assert provider_of_relu(*config, "--session", "tiny") == "relu"
    assert provider_of_relu("--session", "tiny", env={"WEFT_CONFIG": config[1]}) == "relu"
    assert provider_of_relu(*config, "--session", "tiny", "--providers", "cpu-blas") == "cpu-blas"


def test_a_file_in_the_current_folder_is_not_read():
    Path("weft.ini").write_text("[runtime]\nproviders = relu, cpu-blas\n")
    assert provider_of_relu("model.onnx") == "cpu-blas"


def test_a_key_for_a_provider_that_is_not_in_use_gives_a_warning():
    result = weft("inspect", "model.onnx", "--set", "cpu.isa=portable")
    assert result.returncode == 0
    assert 'warning: --set cpu.isa=portable has no effect: "cpu"' in result.stderr


def test_providers_are_listed_with_status_and_reason():
    Path("more").mkdir()
    Path("more/broken.so").write_text("not a library")
    shutil.copy(BUILD_DIR / "tests/plugins/.libs/relu.so", "more/mine.so")
    arguments = ("providers", "--set", "provider_path=more")
    unplugged = {"FAKE_DEVICE_UNPLUGGED": "1"}

    listing = json.loads(weft(*arguments, "--json", env=unplugged).stdout)["providers"]
    found = {provider["name"]: provider for provider in listing}
    assert (found["mine"]["usable"], found["mine"]["operators"]) == (True, ["Relu"])
    assert "MatMul" in found["cpu-blas"]["operators"]
    assert not found["broken"]["usable"]
    assert "unplugged" in found["fake-device"]["problem"]

    text = weft(*arguments, env=unplugged).stdout
    assert "mine: usable, 1 operator\n" in text
    assert "fake-device: unusable\n  reason: the device is unplugged\n" in text
