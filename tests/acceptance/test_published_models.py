"""Trained models that others published, through `weft run`, against ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest

from support import published
from support.cases import each_configuration
from support.cli import run_model

pytestmark = pytest.mark.models


def vowel_after_silence(rate, samples):
    """Faint noise, then harmonics of a gliding pitch under the formants of an "a"."""
    time = np.arange(samples) / rate
    pitch = 130 + 60 * time
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    voice = sum(
        np.sin(n * phase) * gain / (1 + ((n * pitch - formant) / 90) ** 2)
        for n in range(1, 24)
        for formant, gain in [(700, 1), (1150, 0.6), (2600, 0.2)]
    )
    noise = np.random.default_rng(0).normal(0, 0.002, samples)
    return (noise + 0.2 * voice * (time > time[-1] / 3)).astype(np.float32)


@pytest.mark.parametrize("release", ["5.1.2", "6.3"])
@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("batch", [1, 3])
def test_silero_vad_with_its_state_carried(release, rate, batch):
    path = published.silero_vad(release)
    peer = onnxruntime.InferenceSession(path)
    chunk, context, chunks = rate // 1000 * 32, rate // 1000 * 4, 12
    signal = vowel_after_silence(rate, context + chunks * chunk)
    audio = signal * np.float32([[1], [0.1], [-2]])[:batch]

    state = peer_state = np.zeros((2, batch, 128), np.float32)
    probabilities = []
    for start in range(0, chunks * chunk, chunk):
        feeds = {"input": audio[:, start : start + context + chunk], "sr": np.array(rate)}
        speech, state = run_model(path, {**feeds, "state": state})
        peer_speech, peer_state = peer.run(None, {**feeds, "state": peer_state})
        np.testing.assert_allclose(speech, peer_speech, rtol=1e-4, atol=1e-5, strict=True)
        np.testing.assert_allclose(state, peer_state, rtol=1e-4, atol=1e-4, strict=True)
        probabilities.append(speech[0, 0])
    assert min(probabilities) < 0.1
    assert max(probabilities) > 0.5


@each_configuration
@pytest.mark.parametrize("lengths", [[128], [23, 9, 2]], ids=str)
def test_minilm_on_a_padded_batch(lengths, flags):
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    tokens = np.random.default_rng(0).integers(1000, 30000, mask.shape) * mask
    feeds = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}
    [expected] = onnxruntime.InferenceSession(published.minilm()).run(None, feeds)
    [found] = run_model(published.minilm(), feeds, *flags)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, strict=True)
