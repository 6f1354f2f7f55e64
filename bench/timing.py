"""Times the two sides of a contest."""

import statistics
import time
from collections.abc import Callable
from typing import Any

from contest import Contest

BURST_SECONDS = 0.1
LEAST_ROUNDS = 5


def wait_until_idle() -> None:
    """Lets the threads of the runtime that ran last stop spinning."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


def burst(run: Callable[[], Any], times_itself: bool) -> list[float]:
    """The times of some calls in a row. The first, which refills the caches, is left out."""
    wait_until_idle()
    run()
    times = []
    end = time.perf_counter() + BURST_SECONDS
    while (start := time.perf_counter()) < end:
        result = run()
        times.append(result if times_itself else time.perf_counter() - start)
        del result
    return times


def measure(
    contest: Contest, seconds: float, after_round: Callable[[], object] = lambda: None
) -> tuple[float, float]:
    """The median seconds of the peer and of Weft, which take turns."""
    contest.check()
    peer_times: list[float] = []
    weft_times: list[float] = []
    rounds = 0
    end = time.perf_counter() + seconds
    while rounds < LEAST_ROUNDS or time.perf_counter() < end:
        peer_times += burst(contest.peer, contest.times_itself)
        weft_times += burst(contest.weft, contest.times_itself)
        after_round()
        rounds += 1
    return statistics.median(peer_times), statistics.median(weft_times)
