"""Small models that carry state, each with inputs `x` [batch, time, WIDTH] and output `y`."""

import struct
from typing import NamedTuple

import numpy as np
import onnx

from support.graphs import floats, parse, peer_outputs

WIDTH = 6
HIDDEN = 20


class Streamed(NamedTuple):
    model: onnx.ModelProto
    states: dict[str, str]  # the input that each output feeds

    def state_key(self) -> str:
        return ", ".join(f"{output} -> {name}" for output, name in self.states.items())

    def zero_states(self, batch: int) -> dict[str, np.ndarray]:
        return {
            port.name: np.zeros(
                [d.dim_value or batch for d in port.type.tensor_type.shape.dim], "f"
            )
            for port in self.model.graph.input[1:]
        }

    def expected(self, x: np.ndarray, **start: np.ndarray) -> list[np.ndarray]:
        """`y` and the final states, from one run of ONNX Runtime."""
        return peer_outputs(self.model, {"x": x, **self.zero_states(len(x)), **start})


def weights(*shape: int) -> np.ndarray:
    return 0.3 * floats(*shape)


def recurrent(op: str, batch: str = "batch", hidden: int = HIDDEN) -> Streamed:
    gates, names = {"GRU": (3, "h"), "LSTM": (4, "hc")}[op]

    def listed(pattern: str) -> str:
        return ", ".join(pattern.format(name) for name in names)

    state = f"float[1, {batch}, {hidden}] "
    text = f"""(float[{batch}, time, {WIDTH}] x, {listed(state + "{}_in")})
            => (float[{batch}, time, {hidden}] y, {listed(state + "{}_out")}) {{
        frames = Transpose<perm = [1, 0, 2]>(x)
        steps, {listed("{}_out")} =
            {op}<hidden_size = {hidden}>(frames, w, r, b, , {listed("{}_in")})
        flat = Squeeze(steps, one)
        y = Transpose<perm = [1, 0, 2]>(flat)
    }}"""
    rows = gates * hidden
    w, r, b = weights(1, rows, WIDTH), weights(1, rows, hidden), weights(1, 2 * rows)
    model = parse(text, w=w, r=r, b=b, one=[1])
    return Streamed(model, {f"{name}_out": f"{name}_in" for name in names})


def loop_cell() -> Streamed:
    state = f"float[batch, {HIDDEN}]"
    text = f"""(float[batch, time, {WIDTH}] x, {state} h_in)
            => (float[batch, time, {HIDDEN}] y, {state} h_out) {{
        sizes = Shape(x)
        trips = Gather(sizes, one)
        h_out, steps = Loop(trips, , h_in) <body = body (int64 t, bool go, {state} h)
                => (bool on, {state} next, {state} shown) {{
            on = Identity(go)
            frame = Gather<axis = 1>(x, t)
            taken = MatMul(frame, w)
            sum = Gemm(h, r, taken)
            gate = Sigmoid(sum)
            kept = Mul(gate, h)
            mixed = Add(kept, taken)
            next = Tanh(mixed)
            shown = Identity(next)
        }}>
        y = Transpose<perm = [1, 0, 2]>(steps)
    }}"""
    model = parse(text, w=weights(WIDTH, HIDDEN), r=weights(HIDDEN, HIDDEN), one=1)
    return Streamed(model, {"h_out": "h_in"})


def convolution() -> Streamed:
    """A causal front end, whose last two frames are a state, before an RNN."""
    cache, state = f"float[batch, {WIDTH}, 2]", f"float[1, batch, {HIDDEN}]"
    text = f"""(float[batch, time, {WIDTH}] x, {cache} cache, {state} h_in)
            => (float[batch, time, {HIDDEN}] y, {cache} new_cache, {state} h_out) {{
        channels = Transpose<perm = [0, 2, 1]>(x)
        joined = Concat<axis = 2>(cache, channels)
        new_cache = Slice(joined, back, far, two)
        filtered = Conv(joined, k)
        active = Relu(filtered)
        frames = Transpose<perm = [2, 0, 1]>(active)
        steps, h_out = RNN<hidden_size = {HIDDEN}>(frames, w, r, , , h_in)
        flat = Squeeze(steps, one)
        y = Transpose<perm = [1, 0, 2]>(flat)
    }}"""
    k, w, r = weights(17, WIDTH, 3), weights(1, HIDDEN, 17), 0.3 * weights(1, HIDDEN, HIDDEN)
    model = parse(text, k=k, w=w, r=r, one=[1], two=[2], back=[-2], far=[1 << 40])
    return Streamed(model, {"new_cache": "cache", "h_out": "h_in"})


MODELS = {
    "lstm": lambda: recurrent("LSTM"),
    "gru": lambda: recurrent("GRU"),
    "loop": loop_cell,
    "convolution": convolution,
    "batch-of-one": lambda: recurrent("LSTM", batch="1"),
}


def assert_close(found: np.ndarray, expected: np.ndarray) -> None:
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, strict=True)


def saved_state(**tensors: bytes) -> bytes:
    """What a stream saves, from the serialised TensorProto of each state."""
    fields = [part for name, proto in tensors.items() for part in (name.encode(), proto)]
    saved = b"WEFTSTAT" + struct.pack("<QQ", 1, len(tensors))
    saved += b"".join(struct.pack("<Q", len(field)) + field for field in fields)
    fnv = 0xCBF29CE484222325
    for byte in saved:
        fnv = (fnv ^ byte) * 0x100000001B3 % 2**64
    return saved + struct.pack("<Q", fnv)
