"""Recordings for the tests of speech: WAV files, synthetic signals and spoken sentences."""

import io
import struct
import subprocess
import wave
from pathlib import Path

import numpy as np

RATE = 16000


def write_wav(path: Path, samples: np.ndarray, rate: int = RATE) -> Path:
    """Saves [frames] or [frames, channels] as 32-bit floats, so that nothing is rounded."""
    channels = 1 if samples.ndim == 1 else samples.shape[1]
    data = samples.astype("<f4").tobytes()
    layout = struct.pack("<HHIIHH", 3, channels, rate, rate * channels * 4, channels * 4, 32)
    chunks = b"WAVEfmt " + struct.pack("<I", len(layout)) + layout
    chunks += b"data" + struct.pack("<I", len(data)) + data
    path.write_bytes(b"RIFF" + struct.pack("<I", len(chunks)) + chunks)
    return path


def melody(seconds: float, seed: int, rate: int = RATE) -> np.ndarray:
    """Notes of random pitch and loudness below 3 kHz: the same sound at any rate."""
    random = np.random.RandomState(seed)
    time = np.arange(round(seconds * rate)) / rate
    signal = np.zeros_like(time)
    for centre in np.arange(0, seconds, 0.1):
        pitch, loudness = random.uniform(100, 3000), random.uniform(0.02, 0.4)
        near = slice(max(0, int((centre - 0.3) * rate)), int((centre + 0.3) * rate))
        offset = time[near] - centre
        signal[near] += (
            loudness * np.exp(-((offset / 0.05) ** 2)) * np.sin(2 * np.pi * pitch * offset)
        )
    return signal.astype(np.float32)


def espeak(text: str, voice: str = "en-us") -> bytes:
    """A WAV file as espeak-ng writes it to a pipe: 22,050 Hz, and no true length in its header."""
    command = ["espeak-ng", "--stdout", "-s", "150", "-v", voice, text]
    return subprocess.run(command, capture_output=True, check=True).stdout


def spoken(text: str, voice: str = "en-us") -> np.ndarray:
    """The same at 16 kHz, so that Weft and its peer can be given equal samples."""
    with wave.open(io.BytesIO(espeak(text, voice))) as file:
        rate = file.getframerate()
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
    count = len(samples) * RATE // rate
    spectrum = np.fft.rfft(samples)[: count // 2 + 1]
    return (np.fft.irfft(spectrum, count) * count / len(samples)).astype(np.float32)
