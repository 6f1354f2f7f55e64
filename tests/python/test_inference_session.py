"""Opening and describing sessions. ONNX Runtime says what its users expect."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest

import weft
from support.cli import weft as weft_command
from support.graphs import floats, parse
from support.package import DEVICE, assert_same, session_of

NEGATE = "(float[2] x) => (float[2] y) { y = Neg(x) }"
MODEL = parse(NEGATE).SerializeToString()


def test_ports_and_metadata_are_described_as_by_onnx_runtime() -> None:
    model = parse(
        """(float[n, 2, ?] x, float w, seq(int64[2]) s, optional(double[3]) o, bool[] any,
            string[0] text, float16[1] half)
            => (float[n, 2, ?] y, seq(int64[2]) t, optional(double[3]) p) {
            y = Add(x, w)
            t = Identity(s)
            p = Identity(o)
        }""",
        w=np.float32(1),
    )
    model.producer_name, model.domain, model.model_version = "maker", "org.example", 7
    model.doc_string, model.graph.doc_string = "of the model", "of the graph"
    onnx.helper.set_model_props(model, {"language": "français", "empty": ""})

    def describe(runtime: Any) -> list[Any]:
        session = runtime.InferenceSession(model.SerializeToString())
        groups = session.get_inputs(), session.get_outputs(), session.get_overridable_initializers()
        metadata = session.get_modelmeta()
        return [
            [[(port.name, port.type, port.shape) for port in group] for group in groups],
            {name: getattr(metadata, name) for name in dir(metadata) if name[0] != "_"},
            session.get_providers(),
            session.get_provider_options(),
        ]

    assert describe(weft) == describe(onnxruntime)


@pytest.mark.parametrize("kind", ["SessionOptions", "RunOptions"])
def test_options_have_onnx_runtimes_attributes_and_defaults(kind: str) -> None:
    ours, theirs = getattr(weft, kind)(), getattr(onnxruntime, kind)()
    names = [n for n in dir(theirs) if n[0] != "_" and not callable(getattr(theirs, n))]
    assert len(names) >= 5
    for name in names:
        default = getattr(theirs, name)
        assert getattr(ours, name) == getattr(default, "value", default), name
        setattr(ours, name, getattr(ours, name))
    with pytest.raises(AttributeError):
        ours.misspelt = 1


@pytest.mark.parametrize("runtime", [onnxruntime, weft])
def test_a_program_may_tune_what_only_onnx_runtime_has(runtime: Any) -> None:
    runtime.disable_telemetry_events()
    runtime.preload_dlls(cuda=False, cudnn=False)
    runtime.set_default_logger_verbosity(0)
    session = runtime.InferenceSession(
        MODEL, disabled_optimizers=["ConstantFolding"], enable_fallback=False
    )
    session.enable_fallback()
    options = runtime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    assert_same(session.run(None, {"x": floats(2)}, options)[0], -floats(2))


@pytest.mark.parametrize("method", ["run", "run_with_ort_values"])
def test_a_bare_output_name_is_not_taken_for_a_list_of_letters(method: str) -> None:
    run = getattr(weft.InferenceSession(MODEL), method)
    with pytest.raises(TypeError, match=r"such as \['y'\]"):
        run("y", {"x": weft.OrtValue.ortvalue_from_numpy(floats(2))})


def test_the_version_is_the_programs() -> None:
    assert weft.__version__ in weft_command("--version").stdout.split()


@pytest.mark.parametrize("form", [str, Path, bytes, bytearray, memoryview])
def test_a_model_is_a_path_or_bytes(form: Any, tmp_path: Path) -> None:
    path = tmp_path / "modèle \udcff.onnx"
    path.write_bytes(MODEL)
    session = weft.InferenceSession(form(path if form in (str, Path) else MODEL))
    assert_same(session.run(None, {"x": floats(2)})[0], -floats(2))


def test_failures_to_open_have_their_own_classes(tmp_path: Path) -> None:
    with pytest.raises(OSError, match=r"absent\.onnx"):
        weft.InferenceSession(tmp_path / "absent.onnx")
    with pytest.raises(weft.InvalidGraph):
        weft.InferenceSession(b"<html></html>")
    with pytest.raises(weft.Unsupported, match="Novel"):
        session_of("(float x) => (float y) { y = test.Novel(x) }")
    with pytest.raises(TypeError, match="path or its serialised bytes"):
        weft.InferenceSession(parse(NEGATE))
    with pytest.raises(TypeError, match=r"weft\.SessionOptions"):
        weft.InferenceSession(MODEL, onnxruntime.SessionOptions())


def test_session_options_reach_the_library() -> None:
    with pytest.raises(weft.ConfigError, match="threads"):
        weft.InferenceSession(MODEL, weft.SessionOptions(intra_op_num_threads=-1))

    dead_code = parse("(float x) => (float y) { y = Neg(x) z = Det(x) w = test.Novel(x) }")
    options = weft.SessionOptions()
    weft.InferenceSession(dead_code.SerializeToString(), options)
    options.graph_optimization_level = weft.GraphOptimizationLevel.ORT_DISABLE_ALL
    with pytest.raises(weft.Unsupported, match="Novel"):
        weft.InferenceSession(dead_code.SerializeToString(), options)

    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("check_shapes", "false")
    assert_same(weft.InferenceSession(MODEL, options).run(None, {"x": floats(3)})[0], -floats(3))
    options.add_session_config_entry("thread", "1")
    with pytest.raises(weft.ConfigError, match='did you mean "threads"'):
        weft.InferenceSession(MODEL, options)


def test_inner_values_follow_the_models_own_outputs() -> None:
    model = parse("(float[9] x) => (float[9] y) { a = Neg(x)  b = Relu(a)  y = Add(b, x) }")
    options = weft.SessionOptions()
    options.add_session_config_entry("inner_values", "b, a")
    session = weft.InferenceSession(model.SerializeToString(), options)
    x = floats(9)
    assert [port.name for port in session.get_outputs()] == ["y", "b", "a"]
    expected = [np.maximum(x, 0), np.maximum(-x, 0), -x]
    assert_same(np.stack(session.run(None, {"x": x})), np.stack(expected))
    assert_same(session.run(["a"], {"x": x})[0], -x)

    options.add_session_config_entry("inner_values", "c")
    with pytest.raises(weft.errors.ConfigError, match='no value is called "c"'):
        weft.InferenceSession(model.SerializeToString(), options)


def test_an_option_whose_file_would_be_missed_warns() -> None:
    with pytest.warns(weft.WeftWarning, match="enable_profiling"):
        weft.InferenceSession(MODEL, weft.SessionOptions(enable_profiling=True))


@pytest.mark.parametrize(
    ("providers", "in_use"),
    [
        (["CPUExecutionProvider"], ["CPUExecutionProvider"]),
        (["cpu-blas"], ["cpu-blas"]),
        ([], ["CPUExecutionProvider"]),
        ([DEVICE], [DEVICE]),
        ([(DEVICE, {"largest": 1 << 20}), "cpu-blas"], [DEVICE, "cpu-blas"]),
        ([("CPUExecutionProvider", {"arena_extend_strategy": "x"})], ["CPUExecutionProvider"]),
    ],
)
def test_providers_keep_their_spelling(providers: Any, in_use: list[str]) -> None:
    session = session_of(NEGATE, providers)
    assert session.get_providers() == in_use
    assert_same(session.run(None, {"x": floats(2)})[0], -floats(2))


def test_provider_options_reach_the_provider() -> None:
    session = weft.InferenceSession(MODEL, None, [DEVICE], [{"largest": 1}])
    with pytest.raises(MemoryError, match="no room"):
        session.run(None, {"x": floats(2)})
    session.set_providers(["CPUExecutionProvider"])
    assert_same(session.run(None, {"x": floats(2)})[0], -floats(2))
    with pytest.raises(weft.ConfigError, match='did you mean "isa"'):
        session_of(NEGATE, [("CPUExecutionProvider", {"iso": "auto"})])


@pytest.mark.stand_in
def test_a_missing_cuda_warns_under_its_alias_and_fails_under_its_name(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setenv("STAND_IN_DRIVER", "no-device")
    for providers in (
        ["CUDAExecutionProvider"],
        [("CUDAExecutionProvider", {"device_id": 0}), "CPUExecutionProvider"],
    ):
        with pytest.warns(weft.WeftWarning, match="cuda") as caught:
            assert session_of(NEGATE, providers).get_providers() == ["CPUExecutionProvider"]
        assert [Path(warning.filename).name for warning in caught] == ["package.py"]
    with pytest.raises(weft.ProviderError, match="cuda"):
        session_of(NEGATE, ["cuda"])


def test_warnings_can_be_errors_or_be_silenced() -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(weft.WeftWarning, match="nowhere"):
            session_of(NEGATE, ["nowhere", "cpu-blas"])
        weft.set_default_logger_severity(3)
        try:
            session_of(NEGATE, ["nowhere", "cpu-blas"])
        finally:
            weft.set_default_logger_severity(2)


def test_available_providers_are_those_that_work(monkeypatch: pytest.MonkeyPatch) -> None:
    assert {"CPUExecutionProvider", DEVICE} <= set(weft.get_available_providers())
    monkeypatch.setenv("FAKE_DEVICE_UNPLUGGED", "1")
    assert DEVICE not in weft.get_available_providers()


def test_a_session_opens_from_an_ini_section(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "negate.onnx").write_bytes(MODEL)
    config = tmp_path / "weft.ini"
    config.write_text(f"[session neg]\nmodel = negate.onnx\nproviders = {DEVICE}\n")
    session = weft.InferenceSession.from_config(config, "neg")
    assert session.get_providers() == [DEVICE]
    assert_same(session.run(None, {"x": floats(2)})[0], -floats(2))
    with pytest.raises(weft.ConfigError, match="neg"):
        weft.InferenceSession.from_config(config, "other")

    monkeypatch.setenv("WEFT_CONFIG", str(config))
    session = weft.InferenceSession.from_config(None, "neg", providers=["cpu-blas"])
    assert session.get_providers() == ["cpu-blas"]
