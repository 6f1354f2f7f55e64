"""The BLSTM encoder of i6_models over a ragged batch, against PyTorch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from support import published
from support.cases import each_configuration
from support.cli import SOURCE_DIR, run_model

LONGER = [30, 20, 15]
SHORTER = [30, 15, 10]


@dataclass
class Encoder:
    """A model, a batch, and PyTorch's results for the two sets of lengths."""

    path: Path
    data: np.ndarray
    longer: np.ndarray
    shorter: np.ndarray


def encode(path, data, lengths, *flags):
    [classes] = run_model(path, {"data": data, "data_len": np.int32(lengths)}, *flags)
    return classes


def pytorch_encode(module, data, lengths):
    import torch

    with torch.no_grad():
        return module(torch.from_numpy(data), torch.tensor(lengths)).numpy()


def assert_matches(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6, strict=True)


@pytest.fixture(scope="module", params=["stored", pytest.param("live", marks=pytest.mark.models)])
def encoder(request, tmp_path_factory):
    if request.param == "stored":
        folder = SOURCE_DIR / "tests/fixtures/blstm"
        return Encoder(folder / "model.onnx", **np.load(folder / "pytorch.npz"))
    module = published.blstm_encoder(layers=4, features=50, hidden=128)
    path = published.export_blstm(module, tmp_path_factory.mktemp("blstm") / "model.onnx")
    data = np.random.default_rng(0).standard_normal((3, 30, 50), dtype=np.float32)
    return Encoder(path, data, *(pytorch_encode(module, data, n) for n in (LONGER, SHORTER)))


@each_configuration
def test_a_ragged_batch_matches_pytorch(encoder, flags):
    assert_matches(encode(encoder.path, encoder.data, LONGER, *flags), encoder.longer)


@pytest.mark.usefixtures("provider")
def test_other_lengths_give_another_result(encoder):
    found = encode(encoder.path, encoder.data, SHORTER)
    assert_matches(found, encoder.shorter)
    assert abs(found - encoder.longer)[1:, :10].max() > 1e-4


@pytest.mark.usefixtures("provider")
def test_rows_cut_from_the_batch_keep_their_values(encoder):
    assert_matches(encode(encoder.path, encoder.data[1:, :20], LONGER[1:]), encoder.longer[1:, :20])


@pytest.mark.usefixtures("provider")
def test_padding_never_reaches_a_result(encoder):
    padding = np.arange(30) >= np.array(LONGER)[:, None]
    found = encode(encoder.path, np.where(padding[..., None], np.nan, encoder.data), LONGER)
    assert_matches(found, encoder.longer)
    assert not found[padding].any()


@pytest.mark.models
@pytest.mark.usefixtures("provider")
def test_an_encoder_that_sorts_its_own_rows(tmp_path):
    module = published.blstm_encoder(layers=2, features=13, hidden=70, is_sorted=False)
    path = published.export_blstm(module, tmp_path / "model.onnx")
    data = np.random.default_rng(1).standard_normal((5, 90, 13), dtype=np.float32)
    lengths = [17, 90, 1, 64, 17]
    assert_matches(encode(path, data, lengths), pytorch_encode(module, data, lengths))
