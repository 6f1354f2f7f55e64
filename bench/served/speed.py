"""What the daemon adds to a call, and what batching gains. The two sides of a figure take turns."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import weft
from decoders import GPT2, open_optimum
from served.load import Conditions, Figure, post, replay, seconds_of
from served.lstm import STATE, Streams
from support import hub_models
from timing import wait_until_idle

# Of several lengths, as clients' are.
PROMPTS = [
    "The history of the town begins in the",
    "The council voted on Tuesday to reopen the harbour, which",
    "In the years that followed, the",
    "Scientists have found that the river",
    "When the train arrived at the station, nobody was",
    "The best way to learn a language is",
    "She opened the letter and",
    "The company said on Monday that it would close two of its",
]


def medians(rounds: int, *sides: Callable[[], list[float]]) -> list[float]:
    """Of the samples of each side. A first round warms them up, and does not count."""
    samples: list[list[float]] = [[] for _ in sides]
    for turn in range(rounds + 1):
        for side, own in zip(sides, samples, strict=True):
            wait_until_idle()
            found = side()
            own += found if turn > 0 else []
    return [statistics.median(own) for own in samples]


def latency(conditions: Conditions) -> Iterator[Figure]:
    streams = Streams(width=128, count=1, frames=2000)
    options = weft.SessionOptions()
    options.intra_op_num_threads = conditions.threads
    session = weft.InferenceSession(streams.model, options, state=STATE)

    def in_process() -> list[float]:
        stream, times = session.stream(), []
        for feeds in [{"x": frame} for frame in streams.frames(0)]:
            start = time.perf_counter()
            stream.feed(None, feeds)
            times.append(time.perf_counter() - start)
        return times

    def served(*, is_binary: bool) -> list[float]:
        (answers,) = replay(daemon, [streams.requests("lstm", 0, is_binary=is_binary)])
        streams.check(0, answers)
        return [answer.answered - answer.sent for answer in answers]

    with conditions.daemon(streams.section("lstm")) as daemon:
        own, *others = medians(
            10, in_process, partial(served, is_binary=True), partial(served, is_binary=False)
        )
    for form, other in zip(["binary tensors", "JSON"], others, strict=True):
        yield Figure(
            f"Median latency of LSTM 2×128, a frame a request, {form}",
            f"{1e6 * own:.0f} µs in process",
            f"{1e6 * other:.0f} µs",
            f"{1e6 * (other - own):+.0f} µs",
            "under +150 µs",
        )


def streams(conditions: Conditions) -> Iterator[Figure]:
    count, frames = 64, 50
    lstm = Streams(512, count, frames)

    def rate(name: str) -> list[float]:
        answers = replay(daemon, [lstm.requests(name, stream) for stream in range(count)])
        for stream, own in enumerate(answers):
            lstm.check(stream, own)
        return [count * frames / seconds_of(answers)]

    with conditions.daemon(lstm.section("alone") + lstm.section("batched", count)) as daemon:
        alone, batched = medians(7, partial(rate, "alone"), partial(rate, "batched"))
    yield Figure(
        f"{count} streams of LSTM 2×512, with `batch_size = {count}`",
        f"{alone:.0f} frames/s without",
        f"{batched:.0f} frames/s",
        f"{batched / alone:.2f}×",
        "3×",
    )


def decodes(conditions: Conditions) -> Iterator[Figure]:
    task = replace(GPT2, beams=1)
    peer = open_optimum(task, conditions.threads)
    expected = [peer([prompt])[0] for prompt in PROMPTS]
    requests = [post("gpt2", "generate", {"text_input": prompt}) for prompt in PROMPTS]
    ini = (
        f"[decoder gpt2]\nmodel = {hub_models.exported(task.model)}\nbatch_size = {len(PROMPTS)}\n"
        f"beams = 1\nmin_new_tokens = {task.most_tokens}\nmax_new_tokens = {task.most_tokens}\n"
    )

    def rate(clients: int) -> list[float]:
        answers = replay(daemon, [requests] if clients == 1 else [[one] for one in requests])
        found = [answer.text().strip() for own in answers for answer in own]
        assert found == expected, f"{found}, not {expected}"
        return [len(PROMPTS) * task.most_tokens / seconds_of(answers)]

    with conditions.daemon(ini) as daemon:
        alone, together = medians(5, partial(rate, 1), partial(rate, len(PROMPTS)))
    yield Figure(
        f"{len(PROMPTS)} greedy distilgpt2 decodes at once, {task.most_tokens} tokens each",
        f"{alone:.0f} tokens/s in turn",
        f"{together:.0f} tokens/s",
        f"{together / alone:.2f}×",
        "3×",
    )
