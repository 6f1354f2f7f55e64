"""Seeded random models, with each input and output bound in one of the possible ways."""

import random

import numpy as np
import onnx
import pytest

import weft
from support.graphs import parse, peer_outputs
from support.random_graphs import random_model


@pytest.mark.parametrize("providers", [["cpu-blas"], ["fake-device", "cpu-blas"]])
def test_results_do_not_depend_on_how_they_are_bound(providers):
    for seed in range(150):
        rng = random.Random(seed)
        model, feeds = random_model(rng)
        expected = peer_outputs(model, feeds)
        session = weft.InferenceSession(model.SerializeToString(), providers=providers)
        devices = ["cpu", "fake-device"]
        x = weft.OrtValue.ortvalue_from_numpy(feeds["x"].copy(), rng.choice(devices))
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", x)
        binding.bind_cpu_input("flag", feeds["flag"])

        ways = rng.sample(["over the input", "new", "new", "given", "given", "given"], 3)
        for port, way in zip(session.get_outputs(), ways, strict=True):
            given = weft.OrtValue.ortvalue_from_numpy(feeds["x"] * np.nan, rng.choice(devices))
            if way == "new":
                binding.bind_output(port.name, rng.choice(devices))
            else:
                binding.bind_ortvalue_output(port.name, given if way == "given" else x)
        for _ in range(2):
            x.update_inplace(feeds["x"])
            session.run_with_iobinding(binding)
            for got, wanted in zip(binding.copy_outputs_to_cpu(), expected, strict=True):
                np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-4, err_msg=f"{seed=}")


def test_an_output_with_a_stale_or_missing_type_reports_the_real_one(tmp_path):
    text = "(float[2] x) => (float[1] s, float[] q) { s = Shape(x)  q = SequenceConstruct(x) }"
    model = parse(text)
    model.graph.output[1].ClearField("type")
    onnx.save(model, tmp_path / "model.onnx")
    session = weft.InferenceSession(tmp_path / "model.onnx")
    assert [port.type for port in session.get_outputs()] == ["tensor(int64)", "seq(tensor(float))"]
