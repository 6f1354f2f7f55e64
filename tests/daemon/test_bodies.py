"""Requests as people type them, and wrong ones."""

import gzip
import json
import random
import struct

import numpy as np
import pytest

from support.daemon import serving
from support.package import identity_model
from support.served_models import TABLE, first_output, look_up, section

TYPES = {
    "FP32": "float32",
    "FP16": "float16",
    "INT8": "int8",
    "UINT64": "uint64",
    "BYTES": "object",
}
SLOW = "/v2/models/slow/infer"
GOOD = json.dumps(look_up(3, 1)).encode()


@pytest.fixture(scope="module")
def daemon(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    ini = section("slow").format(models=models)
    for name, dtype in TYPES.items():
        (folder / f"{name}.onnx").write_bytes(identity_model(dtype))
        ini += f"[session {name}]\nmodel = {name}.onnx\n"
    with serving(folder, ini) as daemon:
        yield daemon


def echo(daemon, datatype, shape, data):
    body = (
        f'{{"inputs": [{{"data" : {data}, "name":"x", "shape":{shape}, "datatype":"{datatype}"}}]}}'
    )
    return daemon.request(f"/v2/models/{datatype}/infer", body.encode())


def echo_binary(daemon, datatype, shape, size, data, json_size=None):
    x = {
        "name": "x",
        "datatype": datatype,
        "shape": shape,
        "parameters": {"binary_data_size": size},
    }
    head = json.dumps({"inputs": [x]}).encode()
    headers = {"Inference-Header-Content-Length": json_size or str(len(head))}
    return daemon.request(f"/v2/models/{datatype}/infer", head + data, headers)


def assert_refused(answer, message, status=400):
    assert answer.status == status
    assert message in answer.error


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbf" + GOOD,
        json.dumps(look_up(3, 1), indent="\t").replace("\n", "\r\n").encode() + b"\r\n",
        GOOD.replace(b"[3, 1]", b"[3.0, 1.00]"),
        GOOD.replace(b"{}", b'null, "id": null, "outputs": null, "data": [1]'),
        GOOD.replace(b"{}", b'{"data": [1], "note": "\\"data\\": ["}'),
        iter([GOOD[:9], GOOD[9:]]),
    ],
    ids=["byte order mark", "indented", "whole floats", "nulls", "decoys", "chunked"],
)
def test_a_body_as_it_is_really_saved_gives_the_same(daemon, body):
    np.testing.assert_array_equal(first_output(daemon.request(SLOW, body)), TABLE[[3, 1]])


def test_data_may_be_nested_as_its_shape_is(daemon):
    y = first_output(echo(daemon, "FP32", [2, 1, 2], "[ [[1, 2e0]] , [[-3, 0.5]] ]"))
    assert y.tolist() == [[[1, 2]], [[-3, 0.5]]]
    assert first_output(echo(daemon, "FP32", [2, 0], "[[], []]")).shape == (2, 0)


@pytest.mark.parametrize(
    ("datatype", "shape", "data", "message"),
    [
        ("FP32", [3], "[1, 2]", "has 2 elements, but the shape has 3"),
        ("FP32", [1], "[1, 2]", "more than the shape's 1"),
        ("FP32", [10**12], "[1]", "fewer than the shape's 1000000000000"),
        ("FP32", [2**62, 2**62], "[1]", "too many elements"),
        ("FP32", [-1], "[1]", "integers from 0 up"),
        ("FP32", [1.5], "[1]", "integers from 0 up"),
        ("FP32", [1] * 13, "[1]", "more than 12 axes"),
        ("FP32", [2, 3], "[[1, 2], [3, 4], [5, 6]]", "2 items along axis 1, but the shape has 3"),
        ("FP32", [2], "[[1], [2]]", "neither flat nor nested 1 deep"),
        ("FP32", [], "[[1]]", "neither flat nor nested 0 deep"),
        ("FP32", [2, 1], "[[1], 2]", "neither flat nor nested 2 deep"),
        ("FP32", [2], "[1 2]", "lacks a comma"),
        ("FP32", [2], "[1,]", "element 1 is '', which FP32"),
        ("FP32", [1], "[null]", "element 0 is 'null', which FP32"),
        ("FP32", [1], '["1"]', "which FP32 cannot hold"),
        ("FP32", [1], "[1e39]", "which FP32 cannot hold"),
        ("FP32", [1], "7", 'an array "data"'),
        ("FP32", [1], "0", 'an array "data"'),
        ("FP32", [1], "11", 'an array "data"'),
        ("FP16", [1], "[70000]", "which FP16 cannot hold"),
        ("INT8", [1], "[128]", "which INT8 cannot hold"),
        ("INT8", [1], "[-129]", "which INT8 cannot hold"),
        ("INT8", [1], "[1.5]", "which INT8 cannot hold"),
        ("UINT64", [1], "[-1]", "which UINT64 cannot hold"),
        ("UINT64", [1], f"[{2**64}]", "which UINT64 cannot hold"),
        ("BYTES", [1], "[1]", "which BYTES cannot hold"),
        ("BYTES", [1], '["\\q"]', "which BYTES cannot hold"),
    ],
)
def test_wrong_data_is_refused(daemon, datatype, shape, data, message):
    answer = echo(daemon, datatype, shape, data)
    assert_refused(answer, message)
    assert answer.error.startswith('input "x": ')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("FP32", [2], 4, bytes(4)), "is 4, but the shape has 2 elements of 4 bytes"),
        (("FP32", [2], 8, bytes(4)), "is 8, but 4 bytes are left"),
        (("FP32", [2], -8, bytes(8)), "is -8, but 8 bytes are left"),
        (("FP32", [1], 4, bytes(9)), "5 bytes of the body belong to no input"),
        (("FP32", [1], 4, bytes(4), "999"), 'Content-Length is "999"'),
        (("FP32", [1], 4, bytes(4), "-1"), 'Content-Length is "-1"'),
        (("FP32", [1], 4, bytes(4), "20"), "not valid JSON"),
        (("BYTES", [1], 5, struct.pack("<I", 2**32 - 1) + b"a"), "ends within string 0"),
        (("BYTES", [2], 8, struct.pack("<I", 2) + bytes(4)), "ends within string 1"),
        (("BYTES", [1], 6, bytes(6)), "2 bytes are left after"),
        (("BYTES", [10**12], 4, bytes(4)), "too few"),
    ],
)
def test_wrong_binary_data_is_refused(daemon, arguments, message):
    assert_refused(echo_binary(daemon, *arguments), message)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "not valid JSON"),
        (b"[]", "must be a JSON object"),
        (GOOD[:-1], "not valid JSON"),
        (GOOD.decode().encode("utf-16"), "not valid JSON"),
        (b'{"inputs": 3}', '"inputs" must be an array'),
        (b'{"inputs": [3]}', 'inputs[0]: "name" is missing'),
        (b"{}", '"ids", "trips" are missing'),
        (GOOD.replace(b'"ids"', b'"idz"'), '"idz"'),
        (GOOD.replace(b'"trips"', b'"ids"'), 'input "ids" is given twice'),
        (GOOD.replace(b"INT64", b"FLOAT", 1), 'datatype "FLOAT" is none of'),
        (GOOD.replace(b"INT64", b"INT32", 1), "int32"),
        (GOOD.replace(b"{}", b'{}, "outputs": [{"name": "z"}]'), '"z"'),
        (GOOD.replace(b"{}", b'{"timeout": "soon"}'), '"timeout" must be an integer'),
        (GOOD.replace(b"[3, 1]", b"[3, 10]"), "index 10"),
    ],
)
def test_a_wrong_request_names_its_cause_but_no_path(daemon, models, body, message):
    answer = daemon.request(SLOW, body)
    assert_refused(answer, message)
    assert str(models) not in answer.error


def test_compressed_bodies_may_be_joined_but_not_damaged(daemon):
    def send(body, encoding="gzip"):
        return daemon.request(SLOW, body, {"Content-Encoding": encoding})

    joined = gzip.compress(GOOD[:30]) + gzip.compress(GOOD[30:])
    np.testing.assert_array_equal(first_output(send(joined)), TABLE[[3, 1]])
    assert_refused(send(joined[:-3]), "cut short")
    assert_refused(send(GOOD), "cannot be decompressed")
    assert_refused(send(GOOD, "br"), "can be gzip or deflate", 415)


def test_only_tensors_may_make_the_json_large(daemon):
    assert_refused(daemon.request(SLOW, {"id": "a" * 2**20}), "besides tensors' data", 413)


def test_unknown_routes_models_and_methods(daemon):
    assert_refused(daemon.request("/v3"), "no such route", 404)
    assert_refused(daemon.request("/v2/models/fast/infer", GOOD), 'no model "fast"', 404)
    answer = daemon.request(SLOW)
    assert_refused(answer, "takes POST", 405)
    assert answer.headers["Allow"] == "POST"


def test_damaged_bodies_get_an_answer_each_on_one_connection(daemon):
    chance = random.Random(0)
    connection = daemon.connect()
    statuses = set()
    for _ in range(1500):
        body = bytearray(GOOD)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(body))
            body[at : at + chance.randint(0, 3)] = bytes([chance.choice(b'[]{}",:\\\0\xff-1 ')])
        connection.request("POST", SLOW, body)
        response = connection.getresponse()
        assert ("outputs" if response.status == 200 else "error") in json.load(response)
        statuses.add(response.status)
    connection.close()
    assert statuses == {200, 400}
