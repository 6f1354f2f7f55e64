"""The Open Inference Protocol, as the real tritonclient speaks it."""

import ml_dtypes
import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

from support.daemon import serving
from support.graphs import floats
from support.package import identity_model
from support.served_models import client_of, section, triton_inputs

INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [np.dtype(name) for name in ("float16", "float32", "float64", ml_dtypes.bfloat16)]
TYPES = [*INTEGERS, *FLOATS, np.dtype(bool), np.dtype(object)]
A, B = floats(2, 3), floats(2, 3, seed=1)


@pytest.fixture(scope="module")
def client(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("protocol")
    ini = section("pair") + section("pair", "some team/pair") + section("lstm")
    for dtype in TYPES:
        (folder / f"{dtype}.onnx").write_bytes(identity_model(dtype))
        ini += f"[session {dtype}]\nmodel = {dtype}.onnx\n"
    with serving(folder, ini.format(models=models)) as daemon, client_of(daemon) as client:
        yield client


def echo(client, x, binary_input, binary_output):
    outputs = [triton.InferRequestedOutput("y", binary_output)]
    return client.infer(str(x.dtype), triton_inputs(binary_input, x=x), outputs=outputs)


def test_health(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("pair") and client.is_model_ready("pair", "1")
    assert not client.is_model_ready("pear") and not client.is_model_ready("pair", "2")


def test_metadata_gives_free_axes_as_minus_one_and_leaves_states_out(client):
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    metadata = client.get_model_metadata("lstm")
    assert (metadata["name"], metadata["versions"]) == ("lstm", ["1"])
    assert metadata["inputs"] == [{"name": "x", "datatype": "FP32", "shape": [-1, -1, 6]}]
    assert metadata["outputs"] == [{"name": "y", "datatype": "FP32", "shape": [-1, -1, 20]}]


def test_configuration_has_tritons_words(client):
    config = client.get_model_config("object")
    assert config["max_batch_size"] == 0
    assert config["input"] == [{"name": "x", "data_type": "TYPE_STRING", "dims": [-1]}]


def test_the_index_lists_every_section(client):
    index = client.get_model_repository_index()
    assert [row["name"] for row in index] == ["pair", "some team/pair", "lstm", *map(str, TYPES)]
    assert {row["state"] for row in index} == {"READY"}


def test_statistics_count_successes_and_failures(client):
    def counts():
        [stats] = client.get_inference_statistics("pair")["model_stats"]
        return np.array([stats["inference_count"], stats["inference_stats"]["fail"]["count"]])

    before = counts()
    for _ in range(2):
        client.infer("pair", triton_inputs(a=A, b=B))
    with pytest.raises(InferenceServerException):
        client.infer("pair", triton_inputs(a=A))
    assert (counts() - before).tolist() == [2, 1]
    assert len(client.get_inference_statistics()["model_stats"]) == 3 + len(TYPES)


@pytest.mark.parametrize("name", ["pair", "some team/pair"])
@pytest.mark.parametrize("version", ["", "1"])
def test_all_outputs_come_if_none_is_asked_for(client, name, version):
    result = client.infer(name, triton_inputs(b=B, a=A), version, request_id='a "b"\n')
    np.testing.assert_array_equal(result.as_numpy("sum"), A + B, strict=True)
    np.testing.assert_array_equal(result.as_numpy("difference"), A - B, strict=True)
    assert result.get_response()["id"] == 'a "b"\n'
    assert result.get_response()["model_name"] == name


def test_json_and_binary_tensors_mix_and_outputs_come_in_the_order_asked(client):
    inputs = triton_inputs(False, a=A) + triton_inputs(True, b=B)
    outputs = [triton.InferRequestedOutput("difference"), triton.InferRequestedOutput("sum", False)]
    result = client.infer("pair", inputs, outputs=outputs)
    assert ["data" in output for output in result.get_response()["outputs"]] == [False, True]
    np.testing.assert_array_equal(result.as_numpy("sum"), A + B)
    np.testing.assert_array_equal(result.as_numpy("difference"), A - B)


def extremes(dtype):
    if dtype in INTEGERS:
        return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1], dtype)
    if dtype in FLOATS:
        limits = ml_dtypes.finfo(dtype)
        special = [limits.max, limits.smallest_subnormal, -0.0, np.nan, np.inf, -np.inf, 1 / 3]
        return np.array(special + floats(50).tolist(), dtype)
    return np.array([True, False])


@pytest.mark.parametrize("binary_output", [False, True])
@pytest.mark.parametrize("binary_input", [False, True])
@pytest.mark.parametrize("dtype", TYPES[:-1], ids=str)
def test_every_type_keeps_its_bits(client, dtype, binary_input, binary_output):
    x = extremes(dtype)
    is_bfloat16 = dtype == ml_dtypes.bfloat16  # which this client cannot send as JSON
    y = echo(client, x, binary_input or is_bfloat16, binary_output).as_numpy("y")
    assert y.astype(dtype).tobytes() == x.tobytes()


@pytest.mark.parametrize("binary_output", [False, True])
@pytest.mark.parametrize("binary_input", [False, True])
def test_strings_stay_as_they_are(client, binary_input, binary_output):
    texts = ["", 'a "data": [1], \\', "]\n\0\x1b", "naïve 🧵"]
    x = np.array([text.encode() for text in texts], object).reshape(2, 2)
    y = echo(client, x, binary_input, binary_output).as_numpy("y")
    assert y.tolist() == (x if binary_output else np.array(texts, object).reshape(2, 2)).tolist()


def test_bytes_that_are_not_text_need_a_binary_output(client):
    x = np.array([b"\xff\x00"], object)
    assert echo(client, x, True, True).as_numpy("y").tolist() == [b"\xff\x00"]
    with pytest.raises(InferenceServerException, match=r'output "y": .* needs binary_data'):
        echo(client, x, True, False)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (300, 1000)], ids=str)
def test_scalars_empty_and_large_tensors(client, shape, binary):
    x = floats(*shape)
    np.testing.assert_array_equal(echo(client, x, binary, binary).as_numpy("y"), x, strict=True)


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compressed_requests(client, algorithm):
    a = np.tile(A, (3000, 10))
    result = client.infer(
        "pair",
        triton_inputs(a=a, b=a),
        request_compression_algorithm=algorithm,
        response_compression_algorithm=algorithm,
    )
    np.testing.assert_array_equal(result.as_numpy("sum"), a + a)


@pytest.mark.parametrize("name", ["pair", "../../model.onnx"])
def test_no_request_loads_or_unloads_a_model(client, name):
    for call in client.load_model, client.unload_model:
        with pytest.raises(InferenceServerException, match=r"403.*only the configuration"):
            call(name)
    assert client.is_model_ready("pair")


def test_extensions_that_we_lack_are_refused_by_name(client):
    outputs = [triton.InferRequestedOutput("sum", class_count=2)]
    with pytest.raises(InferenceServerException, match="classification is not supported"):
        client.infer("pair", triton_inputs(a=A, b=B), outputs=outputs)
    inputs = triton_inputs(a=A, b=B)
    inputs[0].set_shared_memory("region", A.nbytes)
    with pytest.raises(InferenceServerException, match="shared_memory_region is not supported"):
        client.infer("pair", inputs)
