"""What narrow weights may cost a published language model."""

import onnxruntime
import pytest

import weft
from support import hub_models, perplexity

pytestmark = pytest.mark.models

WINDOWS = 4


@pytest.mark.parametrize(("weights", "most_change"), [("bf16", 0.005), ("int8", 0.02)])
def test_distilgpt2_keeps_its_perplexity(weights, most_change):
    model = hub_models.exported(perplexity.MODEL) / "model.onnx"
    runs = perplexity.windows(WINDOWS)
    exact = hub_models.remembered(
        "perplexity", runs, lambda: perplexity.perplexity(onnxruntime.InferenceSession(model), runs)
    )
    options = weft.SessionOptions()
    options.add_session_config_entry("weights", weights)
    found = perplexity.perplexity(weft.InferenceSession(model, options), runs)
    # float32 agrees more closely than this, so a setting that does nothing fails too.
    assert 1e-5 < abs(found / exact - 1) < most_change
