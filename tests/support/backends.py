"""The back ends that the operator suite runs on, each given as flags of `weft run`.

`cuda` is the stand-in, or the real module under $WEFT_TEST_GPU. It is the only provider in its
list, so a node that it declines fails the load, and falling back cannot pass for a result.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import pytest

from support.cli import WeftError, run_model

CUDA = ("--providers", "cuda")
CUDA_BACKENDS = [pytest.param(CUDA, id="cuda")]
each_backend = pytest.mark.parametrize("flags", [pytest.param((), id="cpu-blas"), *CUDA_BACKENDS])


def run_on(model: onnx.ModelProto, feeds: Mapping[str, Any], *flags: object) -> list[np.ndarray]:
    """As run_model(). CUDA runs in this process, because a new one takes a second to set up."""
    if flags != CUDA:
        return run_model(model, feeds, *flags)
    import weft

    try:
        session = weft.InferenceSession(model.SerializeToString(), providers=["cuda"])
        return session.run(None, {name: np.asarray(array) for name, array in feeds.items()})
    except weft.Error as error:
        raise WeftError(str(error)) from error
