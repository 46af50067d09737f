"""Times a call beside its peer, and prints the rows as Markdown."""

import math
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass


def seconds(call: Callable[[], object], budget: float = 0.4) -> float:
    """The least time of a call: over at least three runs after the first, or two if it is slow."""

    def once(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    first = once(1)
    if first > budget:
        return min(first, once(1))
    second = once(1)
    repeats = math.ceil(2e-3 / second)
    return min(once(repeats) for _ in range(max(3, int(budget / (second * repeats)))))


def deciles(call: Callable[[], object]) -> list[float]:
    """The least time of fifty calls after the first few, and each tenth up to the ninth."""
    return sorted(timeit.repeat(call, number=1, repeat=55)[5:])[::5]


def in_new_process(code: str) -> float:
    """The number that `code` prints. It may call `peak()`, the most megabytes held so far."""
    peak = (
        "def peak():\n"
        "    status = open('/proc/self/status').read()\n"
        "    return int(status.split('VmHWM:')[1].split()[0]) * 1024 / 1e6\n"
    )
    return float(subprocess.check_output([sys.executable, "-c", peak + code], text=True))


def digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def duration(time: float) -> str:
    for unit, size in ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6):
        if time >= size:
            return f"{digits(time / size)} {unit}"
    return f"{digits(time * 1e9)} ns"


Row = list[str]


@dataclass(frozen=True)
class Section:
    title: str
    header: Row
    rows: Callable[[int], Iterable[Row]]

    def markdown(self, seed: int) -> Iterable[str]:
        yield f"### {self.title}\n"
        yield f"| {' | '.join(self.header)} |"
        yield "|---" * len(self.header) + "|"
        for row in self.rows(seed):
            yield f"| {' | '.join(row)} |"
        yield ""


def verdict(target: str, is_met: bool) -> str:
    return target if is_met else f"{target}, **missed**"


RACE = ["Work", "flatleader", "Peer", "Peer's time", "Speed-up", "Target"]
COST = ["Work", "Time", "Compared with", "Its time", "Ratio", "At most"]


def race(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """A row in which we should be `target` times as fast."""
    goal = "" if target is None else verdict(f"{target:g}×", theirs / ours >= target)
    return [work, duration(ours), peer, duration(theirs), f"{digits(theirs / ours)}×", goal]


def cost(work: str, time: float, plain: str, plain_time: float, most: float | None = None) -> Row:
    """A row in which we should take at most `most` times as long as for plainer work."""
    goal = "" if most is None else verdict(f"{most:g}×", time / plain_time <= most)
    return [
        work,
        duration(time),
        plain,
        duration(plain_time),
        f"{digits(time / plain_time)}×",
        goal,
    ]
