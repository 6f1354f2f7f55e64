"""Times the CUDA provider beside PyTorch eager and, where present, ONNX Runtime's CUDA provider.

All compute in float32 without TF32. A timed call takes its input on the host and gives its result
there. The GPU bundle runs this.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import Tensor

import weft
from contest import Contest, noise
from gpu_models import Blstm, Gpt2, Step, beam_search
from timing import measure

FEATURES = 50
BEAMS = 5

# A title, a peer, a target and the contest.
Line = tuple[str, str, float, Contest]


def open_peer(path: Path, device: str) -> Any:
    """A session of ONNX Runtime on the device, or None."""
    name = "CUDAExecutionProvider" if device == "cuda" else "CPUExecutionProvider"
    if name not in onnxruntime.get_available_providers():
        return None
    options = {"use_tf32": 0} if device == "cuda" else {}
    session = onnxruntime.InferenceSession(path, providers=[(name, options)])
    return session if name in session.get_providers() else None


def contest(peer: Callable[[], Any], ours: Callable[[], Any], agree: Any) -> Contest:
    return Contest(peer, ours, lambda: agree(ours(), peer()))


def blstm_lines(folder: Path, device: str, *, is_dry: bool) -> Iterator[Line]:
    layers, hidden, scale = (2, 16, 20) if is_dry else (6, 512, 1)
    module = Blstm(FEATURES, layers, hidden).eval()
    module.save(folder / "blstm.onnx")
    module.to(device)
    ours = weft.InferenceSession(folder / "blstm.onnx", providers=["cuda"])
    peer = open_peer(folder / "blstm.onnx", device)
    agree = partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-5)

    def eager(data: np.ndarray, data_len: np.ndarray) -> list[np.ndarray]:
        return [module(torch.from_numpy(data).to(device), torch.from_numpy(data_len)).cpu().numpy()]

    for frames in [200, 177, 154, 131, 109, 86, 63, 40], [300]:
        lengths = np.array(frames, np.int32) // scale
        feeds = {"data": noise(len(lengths), lengths[0], FEATURES), "data_len": lengths}
        title = f"BLSTM {layers}×{hidden}, {len(lengths)} × up to {lengths[0]} frames"
        run = partial(ours.run, None, feeds)
        yield title, "PyTorch", 1, contest(partial(eager, **feeds), run, agree)
        if peer is not None:
            yield title, "ONNX Runtime", 1, contest(partial(peer.run, None, feeds), run, agree)


def bound_step(session: Any, words: int) -> Step:
    """ONNX Runtime reads and writes PyTorch's tensors where they lie."""

    def step(ids: Tensor, caches: list[Tensor]) -> list[Tensor]:
        rows, new = ids.shape
        _, heads, seen, size = caches[0].shape
        shapes = [(rows, new, words), *[(rows, heads, seen + new, size)] * len(caches)]
        inputs = [ids.contiguous(), *caches]
        outputs = [caches[0].new_empty(shape) for shape in shapes]
        binding = session.io_binding()
        for bind, ports, tensors in [
            (binding.bind_input, session.get_inputs(), inputs),
            (binding.bind_output, session.get_outputs(), outputs),
        ]:
            for port, tensor in zip(ports, tensors, strict=True):
                dtype = np.float32 if tensor.is_floating_point() else np.int64
                address = tensor.data_ptr() or ids.data_ptr()  # an empty cache has none
                bind(port.name, ids.device.type, 0, dtype, tuple(tensor.shape), address)
        binding.synchronize_inputs()
        session.run_with_iobinding(binding)
        binding.synchronize_outputs()
        return outputs

    return step


def gpt2_lines(folder: Path, device: str, *, is_dry: bool) -> Iterator[Line]:
    sizes, count = ((300, 2, 32, 4), 6) if is_dry else ((50257, 12, 768, 12), 48)
    module = Gpt2(*sizes).eval()
    module.save(folder)
    module.to(device)
    prompt = list(range(1, 33))
    keys = {"beams": BEAMS, "min_new_tokens": count, "max_new_tokens": count}
    decoder = weft.Decoder(folder, providers=["cuda"], settings=keys)

    def agree(found: list[int], expected: list[int]) -> None:
        """Rounding may swap two hypotheses that are all but tied, so their scores are compared."""
        scores = [module.score(prompt, tokens) for tokens in (found, expected)]
        np.testing.assert_allclose(scores[0], scores[1], rtol=1e-4)

    steps: dict[str, Step] = {"PyTorch": lambda ids, caches: module(ids, *caches)}
    if (peer := open_peer(folder / "model.onnx", device)) is not None:
        steps["ONNX Runtime"] = bound_step(peer, sizes[0])
    title = f"GPT-2 {sizes[1]}×{sizes[2]}, beam {BEAMS}, {count} tokens after {len(prompt)}"
    for name, step in steps.items():
        search = partial(beam_search, step, module.caches(0), prompt, BEAMS, count)
        yield title, name, 2, contest(search, lambda: decoder.decode(prompt)[0].tokens, agree)


def main() -> None:
    families = {"blstm": blstm_lines, "gpt2": gpt2_lines}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=families)
    parser.add_argument(
        "--dry", action="store_true", help="only check tiny models, with the peers on the CPU"
    )
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        device = "cpu" if options.dry else "cuda"
        for title, peer, target, both in families[options.family](
            Path(folder), device, is_dry=options.dry
        ):
            if options.dry:
                both.check()
                print(f"{title}: agrees with {peer}", flush=True)
                continue
            theirs, ours = measure(both, seconds=3)
            print(
                f"{title}: {peer} {1e3 * theirs:.4g} ms, Weft {1e3 * ours:.4g} ms, "
                f"{theirs / ours:.2f}× (target {target}×)",
                flush=True,
            )


if __name__ == "__main__":
    main()
