"""Several providers in one session, one of them with memory that the host cannot read."""

import numpy as np
import onnx
import pytest

from support.cli import WeftError, run_model, weft
from support.graphs import assert_matches_peer, floats, parse, placed_nodes

MIXED = ("--providers", "fake-device,cpu-blas")


def runners(model, *flags):
    return [f"{node['op']}@{node['provider']}" for node in placed_nodes(model, *flags)]


def test_each_node_goes_to_the_first_provider_that_takes_it():
    model = parse(
        "(float[2] x, double[2] d) => (float[2] y, double[2] e) { y = Relu(x)  e = Relu(d) }"
    )
    assert runners(model, "--providers", "relu,cpu-blas") == ["Relu@relu", "Relu@cpu-blas"]
    assert runners(model, "--providers", "cpu-blas,relu") == ["Relu@cpu-blas"] * 2
    assert "float32 only" in str(placed_nodes(model, "--providers", "relu,cpu-blas")[1]["declined"])
    assert_matches_peer(
        model, {"x": floats(2), "d": np.float64([-1, 1])}, "--providers", "relu,cpu-blas"
    )


def test_one_small_provider_is_enough_for_a_model_with_views():
    model = parse("(float[2, 3] x) => (float[3, 2] y) { t = Transpose(x)  y = Relu(t) }")
    assert runners(model, "--providers", "relu") == ["Transpose@core", "Dense@core", "Relu@relu"]
    assert_matches_peer(model, {"x": floats(2, 3)}, "--providers", "relu")


def test_values_are_copied_once_and_only_between_memories():
    model = parse(
        """(float[2, 3] x) => (float[2, 3] y) {
            a = MatMul(x, w)
            b = MatMul(a, w)
            s = Sin(b)
            c = Cos(b)
            y = Sub(s, c)
        }""",
        w=floats(3, 3),
    )
    assert runners(model, *MIXED) == [
        "MatMul@fake-device",
        "MatMul@fake-device",
        "Copy@core",
        "Chain@cpu-blas",
        "Sin@cpu-blas",
        "Cos@cpu-blas",
        "Sub@cpu-blas",
    ]
    assert_matches_peer(model, {"x": floats(2, 3)}, *MIXED)


def test_partitions_split_where_one_would_make_a_cycle():
    model = parse(
        """(float[4] x) => (float[4] y, float[4] b) {
            a = Neg(x)
            s = Sin(a)
            b = Mul(a, two)
            c = Add(s, b)
            y = Mul(c, a)
        }""",
        two=np.float32(2),
    )
    ops = [node["op"] for node in placed_nodes(model, *MIXED) if node["op"] != "Copy"]
    assert ops == ["Partition", "Neg", "Mul", "Sin", "Partition", "Add", "Mul"]
    assert_matches_peer(model, {"x": floats(4)}, *MIXED)


def test_shape_arithmetic_stays_on_the_host():
    model = parse(
        """(float[?, 3] x) => (float[?, 3] y, float[2] n) {
            y = MatMul(x, w)
            s = Shape(y)
            f = Cast<to = 1>(s)
            n = Neg(f)
        }""",
        w=floats(3, 3),
    )
    assert runners(model, *MIXED)[1:] == ["Shape@core", "Cast@cpu-blas", "Neg@cpu-blas"]
    assert_matches_peer(model, {"x": floats(2, 3)}, *MIXED)


def test_a_custom_operator_brings_its_types_and_sizes_its_output_late():
    model = parse("(float[?] x) => (int64[?] y) { p = test.Positives(x)  y = Add(p, ten) }", ten=10)
    for x, expected in (([1, -1, 0, 3], [10, 13]), ([-1], []), ([], [])):
        (y,) = run_model(model, {"x": np.float32(x)}, *MIXED)
        np.testing.assert_array_equal(y, np.int64(expected), strict=True)


@pytest.mark.parametrize("trips", [0, 1, 20])
def test_a_loop_keeps_its_values_on_the_device(trips):
    model = parse(
        """(int64 n, float[2, 3] x, float[2, 3] h) => (float[2, 3] last, float[?, 2, 3] all) {
            last, all = Loop(n, "", h) <body = b (int64 i, bool go, float[2, 3] s)
                    => (bool go, float[2, 3] next, float[2, 3] p) {
                p = MatMul(s, w)
                next = Add(p, x)
            }>
        }""",
        w=floats(3, 3) / 4,
    )
    ops = [node["op"] for node in placed_nodes(model, *MIXED)]
    assert ops == ["Loop", "MatMul", "Partition", "Add"]
    x, state, products = floats(2, 3), floats(2, 3, seed=1), []
    found = run_model(model, {"n": trips, "x": x, "h": state}, *MIXED)
    for _ in range(trips):
        products.append(state @ (floats(3, 3) / 4))
        state = products[-1] + x
    np.testing.assert_allclose(found[0], state, atol=1e-6)
    np.testing.assert_allclose(found[1], np.reshape(products, (trips, 2, 3)), atol=1e-6)


@pytest.mark.parametrize("condition", [True, False])
def test_branches_may_end_in_different_memories(condition):
    model = parse(
        """(bool c, float[3, 3] x) => (float[3, 3] y) {
            y = If(c) <then_branch = a () => (float[3, 3] p) { t = Sin(x)  p = Transpose(t) },
                       else_branch = b () => (float[3, 3] q) { q = Neg(x) }>
        }"""
    )
    assert_matches_peer(model, {"c": condition, "x": floats(3, 3)}, *MIXED)


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_give_the_same_on_any_mix_of_providers(seed):
    generator = np.random.default_rng(seed)
    forms = [
        "Add({}, {})", "Mul({}, {})", "Neg({})", "Sub({}, {})", "Sin({})", "Relu({})",
        "MatMul({}, w)", "Transpose({})", "Slice({}, last, first, one, last)", "Identity({})",
    ]  # fmt: skip
    names, nodes = ["x", "w"], []
    for i in range(24):
        form = generator.choice(forms)
        nodes.append(f"v{i} = " + form.format(*generator.choice(names[-6:], 2)))
        names.append(f"v{i}")
    outputs = ", ".join(f"float[4, 4] {n}" for n in generator.choice(names[10:], 4, replace=False))
    text = f"(float[4, 4] x) => ({outputs}) {{ {' '.join(nodes)} }}"
    model = parse(text, w=floats(4, 4, seed=1) / 4, last=[-1], first=[-9], one=[1])
    feeds = {"x": floats(4, 4) / 2}
    assert_matches_peer(model, feeds)
    assert_matches_peer(model, feeds, "--providers", "relu,fake-device,cpu-blas")


def test_running_out_of_device_memory_is_an_error():
    model = parse("(float[?] x) => (float[?] y) { y = Neg(x) }")
    with pytest.raises(WeftError, match="the device has no room"):
        run_model(model, {"x": floats(5000)}, *MIXED, "--set", "fake-device.largest=4096")


def test_a_provider_that_cannot_be_used_warns_once_or_fails_if_strict(tmp_path):
    onnx.save(parse("() => (float[2] y) { y = Neg(w) }", w=floats(2)), tmp_path / "model.onnx")
    command = ("run", tmp_path / "model.onnx", "--output-dir", tmp_path, *MIXED)
    unplugged = {"FAKE_DEVICE_UNPLUGGED": "1"}

    strict = weft(*command, "--set", "strict=true", env=unplugged)
    assert strict.returncode == 1
    assert "the device is unplugged" in strict.stderr

    lenient = weft(*command, env=unplugged)
    assert lenient.returncode == 0
    assert lenient.stderr.count("the device is unplugged") == 1
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), -floats(2))
