"""Who keeps what alive, and that nothing is kept for longer."""

import gc
import sys
import tracemalloc
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pytest

import weft
from support.cli import SOURCE_DIR
from support.graphs import floats, parse
from support.package import address, assert_same, identity_model, session_of

NEGATE = "(float[n] x) => (float[n] y) { y = Neg(x) }"


def test_an_output_outlives_later_runs_and_its_session() -> None:
    session = session_of(NEGATE)
    (first,) = session.run(None, {"x": floats(1000)})
    for seed in range(1, 4):
        session.run(None, {"x": floats(1000, seed=seed)})
    session.trim()
    alive = weakref.ref(session)
    del session
    assert alive() is None
    assert_same(first, -floats(1000))


def test_an_output_is_the_librarys_memory_and_goes_back_to_it() -> None:
    session = session_of(NEGATE)
    (output,) = session.run(None, {"x": floats(1000)})
    assert not output.flags.owndata
    assert (first := address(output)) == output.base.address
    del output
    assert address(session.run(None, {"x": floats(1000)})[0]) == first


def test_a_feed_is_not_copied() -> None:
    session = session_of("(float[n] x) => (int64 y) { y = Size(x) }")
    big = np.zeros(1 << 20, np.float32)

    def peak(feed: np.ndarray) -> int:
        tracemalloc.start()
        try:
            session.run(None, {"x": feed})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(big) < 10_000 < big.nbytes <= peak(big[::-1])


def test_writing_to_an_output_changes_neither_the_feed_nor_the_model() -> None:
    session = session_of(
        "(float[50] x) => (float[50] y, float[50] w) {y=Identity(x)}", w=floats(50)
    )
    feed = floats(50)
    for _ in range(2):
        for output in session.run(None, {"x": feed}):
            assert_same(output, floats(50))
            output[:] = 0


HOLDERS: dict[str, Callable[[np.ndarray], Any]] = {
    "value": weft.OrtValue.ortvalue_from_numpy,
    "view": lambda array: weft.OrtValue.ortvalue_from_numpy(array).numpy(),
    "import": weft.OrtValue.from_dlpack,
    "export": lambda array: np.from_dlpack(weft.OrtValue.from_dlpack(array)),
    "capsule": lambda array: weft.OrtValue.ortvalue_from_numpy(array).__dlpack__(),
    "versioned": lambda array: weft.OrtValue.from_dlpack(array).__dlpack__(max_version=(1, 0)),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_array_lives_just_as_long_as_what_shares_it(holder: str) -> None:
    array = floats(5).copy()
    alive = weakref.ref(array)
    held = HOLDERS[holder](array)
    del array
    assert alive() is not None
    del held
    assert alive() is None


def test_a_binding_keeps_its_inputs_and_its_session() -> None:
    array = floats(5).copy()
    binding = session_of(NEGATE).io_binding()
    binding.bind_cpu_input("x", array)
    alive = weakref.ref(array)
    del array
    assert alive() is not None
    binding.clear_binding_inputs()
    assert alive() is None


def test_no_call_leaks_a_reference() -> None:
    model = parse(NEGATE).SerializeToString()
    session = weft.InferenceSession(model)
    strings = weft.InferenceSession(identity_model(object))
    lists = session_of("(seq(float[?]) s) => (seq(float[?]) t) { t = Identity(s) }")
    decoder = weft.Decoder(SOURCE_DIR / "examples/g2p")
    array, names, options = floats(8), ["y"], weft.RunOptions()
    texts = np.array(["some text"], object)

    def work() -> None:
        for feed in (array, array[::2], array.tolist(), array.astype("f8"), None, ["a"]):
            with suppress(weft.InvalidArgument):
                session.run(names, {"x": feed}, options)
        with suppress(weft.InvalidArgument):
            session.run(names, {"x": array, "z": array})
        strings.run(None, {"x": texts})
        lists.run(None, {"s": [array, array]})
        binding = session.io_binding()
        binding.bind_cpu_input("x", array)
        binding.bind_output("y")
        session.run_with_iobinding(binding, options)
        np.from_dlpack(binding.get_outputs()[0])
        weft.OrtValue.from_dlpack(array[::2]).clone().numpy()
        weft.InferenceSession(model).get_modelmeta()
        weft.edit.Model(model).value_map()
        decoder.decode("a", beams=1, attention=True)

    def counts() -> list[int]:
        gc.collect()
        sys._clear_type_cache()  # it keeps thousands of the names that C code looks up
        watched = (array, array.dtype, texts[0], names, options, model, weft._native.Value)
        return [sys.getrefcount(item) for item in watched]

    for _ in range(100):
        work()
    before, blocks, nones = counts(), sys.getallocatedblocks(), sys.getrefcount(None)
    for _ in range(300):
        work()
    assert counts() == before
    assert sys.getallocatedblocks() - blocks < 150
    assert abs(sys.getrefcount(None) - nones) < 150
