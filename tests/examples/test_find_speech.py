"""The example examples/vad, with a stand-in for its model and with the real one."""

import shutil
import subprocess
import wave
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import published
from support.cli import BUILD_DIR, SOURCE_DIR
from support.graphs import parse

# Hears a level above 0.1, but only if it gets the right rate, and the context that it remembers.
STAND_IN = """(float[?, ?] input, float[1, ?] state, int64 sr) => (float[?, 1] output,
                                                                 float[1, ?] stateN) {
    rate = Reshape(sr, one)
    context = Div(rate, per_context)
    back = Neg(context)
    head = Slice(input, zero, context, one)
    stateN = Slice(input, back, far, one)
    gap = Sub(head, state)
    error = ReduceL1(gap)
    is_joined = Equal(error, nothing)
    size = Size(input)
    wanted = Mul(context, nine)
    is_sized = Equal(size, wanted)
    level = ReduceMean(input)
    is_loud = Greater(level, least)
    is_right = And(is_joined, is_sized)
    heard = And(is_right, is_loud)
    output = Cast<to = 1>(heard)
}"""
INTEGERS = {"zero": [0], "one": [1], "nine": [9], "per_context": [250], "far": [9999]}


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    shutil.copy(SOURCE_DIR / "examples/vad/weft.ini", tmp_path)
    model = parse(STAND_IN, **INTEGERS, nothing=np.float32(0), least=np.float32(0.1))
    onnx.save(model, tmp_path / "silero_vad.onnx")
    return tmp_path


def find_speech(folder: Path) -> subprocess.CompletedProcess[str]:
    command = [BUILD_DIR / "examples/vad/find_speech", folder / "weft.ini", folder / "sound.wav"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write_sound(folder: Path, samples: np.ndarray, rate: int) -> None:
    """`samples` has a column for each channel."""
    with wave.open(str(folder / "sound.wav"), "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((32767 * samples).astype("<i2").tobytes())


def stretches(folder: Path, samples: np.ndarray, rate: int) -> list[list[float]]:
    write_sound(folder, samples, rate)
    result = find_speech(folder)
    assert (result.returncode, result.stderr) == (0, "")
    return [[float(time) for time in line.split("\t")] for line in result.stdout.splitlines()]


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (8000, 1), (11025, 1), (44100, 2)])
def test_short_pauses_are_bridged_and_the_last_stretch_is_closed(folder, rate, channels):
    time = np.arange(int(3.01 * rate)) / rate
    samples = np.zeros((len(time), channels))
    for start, end in [(0.5, 1.0), (1.15, 1.5), (2.2, 4)]:
        samples[(start <= time) & (time < end), -1] = 0.3 * channels
    samples += np.random.default_rng(0).uniform(-0.05, 0.05, samples.shape)
    found = stretches(folder, samples, rate)
    np.testing.assert_allclose(found, [[0.5, 1.5], [2.2, 3.01]], atol=0.04, strict=True)


def test_an_empty_sound_has_no_speech(folder):
    assert stretches(folder, np.zeros((0, 1)), 16000) == []


def test_what_cannot_be_used_is_named(folder):
    def message():
        result = find_speech(folder)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    (folder / "sound.wav").write_text("not a sound file at all")
    assert "sound.wav: Format not recognised" in message()
    write_sound(folder, np.zeros((100, 1)), 4000)
    assert "the rate is 4000 Hz" in message()
    write_sound(folder, np.zeros((100, 1)), 8000)
    (folder / "silero_vad.onnx").unlink()
    assert "silero_vad.onnx" in message()


def spoken(text: str, folder: Path, rate: int) -> np.ndarray:
    """Without the silence at its ends."""
    subprocess.run(["espeak-ng", "-w", folder / "spoken.wav", text], check=True)
    with wave.open(str(folder / "spoken.wav")) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        count = len(samples) * rate // file.getframerate()
    samples = 0.7 * np.fft.irfft(np.fft.rfft(samples), count) * count / len(samples)
    loud = np.flatnonzero(abs(samples) > 0.01)
    return samples[loud[0] : loud[-1]]


@pytest.mark.models
@pytest.mark.parametrize("release", ["5.1.2", "6.3"])
@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
def test_silero_finds_two_sentences_between_silences(folder, release, rate):
    shutil.copy(published.silero_vad(release), folder)
    texts = ["The weather will be fine all day long", "Please bring an umbrella anyway"]
    first, second = (spoken(text, folder, rate) for text in texts)
    parts = [np.zeros(rate), first, np.zeros(2 * rate), second, np.zeros(rate)]
    edges = np.cumsum([len(part) for part in parts[:-1]]) / rate
    found = stretches(folder, np.concatenate(parts)[:, None], rate)
    np.testing.assert_allclose(found, edges.reshape(2, 2), atol=0.2, strict=True)
