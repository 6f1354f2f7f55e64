"""DFT and STFT against numpy, and the windows and mel filters against the reference."""

import numpy as np
import pytest

from support.nodes import Nodes, assert_refused

LENGTHS = [1, 2, 3, 8, 12, 31, 37, 74, 128, 400, 509, 961]


def as_pairs(spectrum, dtype):
    return np.stack([spectrum.real, spectrum.imag], -1).astype(dtype)


@pytest.mark.parametrize(("dtype", "error"), [("float32", 1e-5), ("float64", 1e-11)])
def test_lengths_with_small_and_large_factors(dtype, error):
    nodes = Nodes(dtype)
    for length in LENGTHS:
        shape = nodes.sizes(nodes.pick([1, 2, 3]), 1, 3)
        axis = nodes.pick(range(len(shape)))
        shape[axis] = nodes.pick([length, length + 3, length // 2 + 1])
        x = nodes.normal(*shape, 2, dtype=dtype)
        signal = x.astype(float) @ [1, 1j]
        rest = [np.int64(length), np.int64(nodes.pick([axis, axis - x.ndim]))]
        forward, backward = (how(signal, length, axis) for how in (np.fft.fft, np.fft.ifft))
        nodes.add("DFT", [x, *rest], as_pairs(forward, dtype), 0, error)
        nodes.add("DFT", [x, *rest], as_pairs(backward, dtype), 0, error, inverse=1)
        half = as_pairs(np.fft.rfft(signal.real, length, axis), dtype)
        nodes.add("DFT", [x[..., :1], *rest], half, 0, error, onesided=1)
        real = np.fft.irfft(signal, length, axis)[..., None].astype(dtype)
        nodes.add("DFT", [x, *rest], real, 0, error, onesided=1, inverse=1)
    nodes.check()


@pytest.mark.parametrize("threads", [1, 2])
def test_stft_of_speech_frames(threads):
    nodes = Nodes("stft")
    x, window = nodes.normal(2, 8000), np.hanning(400).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(x.astype(float), 400, 1)[:, ::160]
    expected = as_pairs(np.fft.rfft(frames * window), np.float32)
    for signal in (x, x[..., None]):
        nodes.add("STFT", [signal, np.int64(160), window], expected, 0, 1e-5)
    whole = as_pairs(np.fft.fft(frames), np.float32)
    nodes.add("STFT", [x, np.int32(160), None, np.int32(400)], whole, 0, 1e-5, onesided=0)
    nodes.check_with_and_without_passes("--set", f"threads={threads}")


def test_windows_and_mel_filters():
    nodes = Nodes("windows")
    for op in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        for size in (2, 7, 400):
            nodes.add_like_reference(op, [np.int64(size)], 0, 1e-6, periodic=nodes.pick([0, 1]))
    for mels, length, rate in ((80, 400, 16000), (8, 16, 8192), (23, 511, 22050)):
        inputs = [*np.int64([mels, length, rate]), np.float32(20), np.float32(rate / 2 - 50)]
        nodes.add_like_onnxruntime("MelWeightMatrix", inputs, 0, 1e-6)
    nodes.check_with_and_without_passes()


def test_signals_that_cannot_be_transformed_are_refused():
    x = np.zeros((1, 4, 2), np.float32)
    assert_refused("a last axis of size 1 or 2", "DFT", [x.reshape(1, 2, 4)])
    assert_refused("a last axis of size 1 or 2", "DFT", [x, None, np.int64(-1)])
    assert_refused("the length is 0", "DFT", [x, np.int64(0)])
    assert_refused("must be 1 to 2^40", "DFT", [x, np.int64(2**62)])
