"""Reading recordings, and their log-mel features."""

import ctypes
import ctypes.util
import json

import numpy as np
import pytest

from support.audio import RATE, melody, write_wav
from support.cli import SOURCE_DIR, WeftError
from support.speech_cases import FEATURE_CASES, feature_input
from support.transcribing import probe

# libsndfile's number for a container and an encoding, and the error that this allows.
FORMATS = {
    "8-bit.wav": (0x010005, 1e-2),
    "16-bit.wav": (0x010002, 1e-4),
    "24-bit.wav": (0x010003, 1e-6),
    "64-bit.wav": (0x010007, 0),
    "mu-law.wav": (0x010010, 2e-2),
    "big-endian.aiff": (0x020002, 1e-4),
    "lossless.flac": (0x170003, 1e-6),
    "vorbis.ogg": (0x200060, 0.1),
    "layer-3.mp3": (0x230082, 0.1),
    "flac-with-a-wrong-name.wav": (0x170002, 1e-4),
}


def encode(path, samples, kind):
    library = ctypes.CDLL(ctypes.util.find_library("sndfile"))
    library.sf_open.restype = ctypes.c_void_p
    # SF_INFO: the frames in 64 bits, the rate, the channels, the format and two more.
    info = (ctypes.c_int * 8)(0, 0, RATE, 1, kind)
    file = ctypes.c_void_p(library.sf_open(bytes(path), 0x20, info))
    assert file.value
    library.sf_write_float(file, samples.tobytes(), ctypes.c_int64(len(samples)))
    library.sf_close(file)
    return path


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_samples(tmp_path, name):
    kind, tolerance = FORMATS[name]
    samples = melody(1.3, seed=0)
    found = probe("samples", encode(tmp_path / name, samples, kind), RATE)
    np.testing.assert_allclose(found, samples, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("pipe", ["-", "/dev/stdin"])
def test_each_format_comes_through_a_pipe(tmp_path, name, pipe):
    kind, tolerance = FORMATS[name]
    samples = melody(0.5, seed=0)
    found = probe("samples", pipe, RATE, stdin=encode(tmp_path / name, samples, kind).read_bytes())
    np.testing.assert_allclose(found, samples, atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "the file is empty"), (b"words " * 99, "no audio that")]
)
def test_a_pipe_without_a_recording_is_named(content, message):
    with pytest.raises(WeftError, match=message):
        probe("samples", "-", RATE, stdin=content)


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 192000])
@pytest.mark.parametrize("channels", [1, 2, 7])
def test_any_rate_and_channels_give_the_same_sound(tmp_path, rate, channels):
    gains = np.linspace(0.5, 1.5, channels) if channels > 1 else np.ones(1)
    path = write_wav(tmp_path / "a.wav", melody(0.8, 3, rate)[:, None] * gains, rate)
    found, expected = probe("samples", path, RATE), melody(0.8, 3)
    assert len(found) == len(expected)
    # The sound begins and ends abruptly, which rings.
    np.testing.assert_allclose(found[400:-400], expected[400:-400], atol=1e-3)


def test_what_is_too_high_for_the_rate_is_removed(tmp_path):
    whistle = np.sin(2 * np.pi * 12000 * np.arange(48000) / 48000)
    found = probe("samples", write_wav(tmp_path / "a.wav", whistle, 48000), RATE)
    assert np.abs(found[400:-400]).max() < 1e-4


@pytest.mark.parametrize("piped", [False, True])
def test_a_long_recording_can_be_read_in_any_order(tmp_path, piped):
    samples = np.random.RandomState(0).uniform(-1, 1, 7_000_000).astype(np.float32)
    path = write_wav(tmp_path / "long.wav", samples)
    starts = [6_900_000, 0, 4_100_000, 3_000_000, 6_400_000, 10, 7_500_000]
    stretches = [number for start in starts for number in (start, 200_000)]
    source, stdin = ("-", path.read_bytes()) if piped else (path, b"")
    found = probe("samples", source, RATE, *stretches, stdin=stdin).reshape(len(starts), -1)
    padded = np.pad(samples, (0, 1_000_000))
    for start, stretch in zip(starts, found, strict=True):
        np.testing.assert_array_equal(stretch, padded[start : start + 200_000])


@pytest.mark.parametrize("length", [0xFFFFFFFF, 0x7FFFF000])
def test_a_piped_wav_file_needs_no_true_length(tmp_path, length):
    """The lengths that ffmpeg and espeak-ng write where they cannot seek."""
    samples = melody(0.5, seed=0)
    data = bytearray(write_wav(tmp_path / "a.wav", samples).read_bytes())
    data[4:8] = data[40:44] = length.to_bytes(4, "little")
    np.testing.assert_array_equal(probe("samples", "-", RATE, stdin=bytes(data)), samples)


def test_a_wav_file_that_was_cut_short_gives_what_it_has(tmp_path):
    samples = melody(1, seed=0)
    path = write_wav(tmp_path / "a.wav", samples)
    path.write_bytes(path.read_bytes()[:-4000])
    np.testing.assert_array_equal(probe("samples", path, RATE), samples[:-1000])


def damage_flac(path):
    data = encode(path, melody(3, seed=0), 0x170002).read_bytes()
    middle = len(data) // 2
    path.write_bytes(data[:middle] + bytes(500) + data[middle + 500 :])


def with_sample(value, rate=RATE):
    return lambda path: write_wav(path, np.append(np.zeros(2 * rate), value), rate)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "it is a folder"),
        (lambda path: path.symlink_to("/dev/null"), "another device, not a recording"),
        (lambda path: path.touch(), "the file is empty"),
        (lambda path: path.write_text("<html>Not found</html>\n" * 9), "no audio that libsndfile"),
        (lambda path: write_wav(path, np.zeros(0)), "no samples"),
        (lambda path: write_wav(path, np.zeros(0), 44100), "no samples"),
        (lambda path: write_wav(path, np.zeros(9), 1), "sample rate is 1, but"),
        (with_sample(np.nan), "sample 32000, at 2.00 s, is nan"),
        (with_sample(np.nan, 44100), "sample 88200, at 2.00 s, is nan"),
        (with_sample(-np.inf), "is -inf"),
        (damage_flac, r"damaged after 1\.\d\d s"),
    ],
)
def test_what_is_no_recording_is_named(tmp_path, make, message):
    make(tmp_path / "a.wav")
    with pytest.raises(WeftError, match=message):
        probe("samples", tmp_path / "a.wav", RATE)


def features_of(folder, settings, samples, firsts):
    config = folder / "preprocessor_config.json"
    config.write_text(json.dumps({"feature_extractor_type": "WhisperFeatureExtractor", **settings}))
    path = write_wav(folder / "a.wav", samples, settings.get("sampling_rate", RATE))
    return probe("features", path, config, *firsts)


@pytest.mark.parametrize("name", FEATURE_CASES)
def test_log_mel_features_equal_those_of_transformers(tmp_path, name):
    settings, _, firsts = FEATURE_CASES[name]
    expected = np.load(SOURCE_DIR / "tests/fixtures/speech/features.npz")[name]
    found = features_of(tmp_path, settings, feature_input(name), firsts)
    for first, window in zip(firsts, found.reshape(len(firsts), len(expected), -1), strict=True):
        width = window.shape[1]
        padded = np.pad(expected, [(0, 0), (0, width)])
        # Bins near the floor lie 80 dB below the peak, where float32 transforms differ this much.
        np.testing.assert_allclose(window, padded[:, first : first + width], atol=2e-4)


def test_silence_has_the_lowest_features(tmp_path):
    np.testing.assert_allclose(features_of(tmp_path, {}, np.zeros(1), [0]), np.full(240000, -1.5))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"feature_extractor_type": "SeamlessM4TFeatureExtractor"}, "is SeamlessM4T"),
        ({"feature_size": "80"}, "feature_size must be a whole number"),
        ({"hop_length": 0}, "hop_length must be"),
        ({"n_fft": 401}, "must be even"),
        ({"n_fft": 16384, "chunk_length": 1}, "exceed the 16000 samples"),
    ],
)
def test_a_preprocessor_that_cannot_be_followed_is_named(tmp_path, settings, message):
    with pytest.raises(WeftError, match=message):
        features_of(tmp_path, settings, np.zeros(1), [0])
