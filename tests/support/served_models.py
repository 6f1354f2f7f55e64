"""Small models for the daemon, and requests to them."""

from typing import Any

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import np_to_triton_dtype

from support import streaming
from support.daemon import Daemon
from support.graphs import floats, parse

TABLE = floats(10, 4)
LSTM = streaming.recurrent("LSTM")
FOREVER = 2**62

MODELS = {
    "pair": parse(
        """(float[n, m] a, float[n, m] b) => (float[n, m] sum, float[n, m] difference) {
            sum = Add(a, b)
            difference = Sub(a, b)
        }"""
    ),
    "lstm": LSTM.model,
    # Looks rows up after `trips` turns of a loop, and so stays busy for as long as a test wants.
    "slow": parse(
        """(int64[n] ids, int64 trips) => (float[n, 4] rows) {
            zero = Loop(trips, , none) <body = body (int64 i, bool go, int64 at)
                    => (bool on, int64 next) {
                on = Identity(go)
                next = Mul(at, i)
            }>
            same = Add(ids, zero)
            rows = Gather(table, same)
        }""",
        table=TABLE,
        none=np.int64(0),
    ),
    # The same, which also sums the rows as its state.
    "tally": parse(
        """(int64[n] ids, int64 trips, float[n, 4] before) => (float[n, 4] sum, float[n, 4] after) {
            zero = Loop(trips, , none) <body = body (int64 i, bool go, int64 at)
                    => (bool on, int64 next) {
                on = Identity(go)
                next = Mul(at, i)
            }>
            same = Add(ids, zero)
            rows = Gather(table, same)
            sum = Add(before, rows)
            after = Identity(sum)
        }""",
        table=TABLE,
        none=np.int64(0),
    ),
}
STATES = {"lstm": LSTM.state_key(), "tally": "after -> before"}


def section(model: str, name: str = "", **keys: object) -> str:
    """A [session] for one of MODELS, in the folder {models}."""
    keys = {"model": f"{{models}}/{model}.onnx", **keys}
    if model in STATES:
        keys["state"] = STATES[model]
    return f"[session {name or model}]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items())


def tensor(name: str, array: Any) -> dict[str, Any]:
    array = np.asarray(array)
    datatype = np_to_triton_dtype(array.dtype)
    return {
        "name": name,
        "datatype": datatype,
        "shape": array.shape,
        "data": array.ravel().tolist(),
    }


def look_up(*ids: int, trips: int = 0, **parameters: object) -> dict[str, Any]:
    """The body of a request to "slow" or "tally"."""
    return {"inputs": [tensor("ids", ids), tensor("trips", trips)], "parameters": parameters}


def first_output(answer: Any) -> np.ndarray:
    assert answer.status == 200, answer.body
    output = answer.json()["outputs"][0]
    return np.float32(output["data"]).reshape(output["shape"])


def client_of(daemon: Daemon, **options: Any) -> triton.InferenceServerClient:
    return triton.InferenceServerClient(daemon.address, **options)


def triton_inputs(binary: bool = True, **arrays: np.ndarray) -> list[triton.InferInput]:
    return [
        triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(
            array, binary
        )
        for name, array in arrays.items()
    ]
