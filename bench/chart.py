"""Draws ratios as bars, in SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

LABEL_WIDTH = 580
DOUBLING = 90  # the width of a factor of 2
TICKS = [0.5, 1, 2, 4, 8, 16]
BAR = 8
COLOURS = ["#2b6cb0", "#90c2e7", "#555555"]


@dataclass(frozen=True)
class Bars:
    label: str
    ratios: Sequence[float]
    targets: Sequence[float | None]


def place(ratio: float) -> float:
    return round(LABEL_WIDTH + DOUBLING * math.log2(min(max(ratio, 0.5), 16) * 2), 1)


def text(x: float, y: float, anchor: str, words: str, colour: str = "black") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def line(x: float, top: float, bottom: float, colour: str) -> str:
    return f'<path d="M{x} {top}V{bottom}" stroke="{colour}"/>'


def draw(rows: Sequence[Bars], threads: Sequence[int]) -> str:
    """A bar for each number of threads, with a red mark at its target."""
    pitch = BAR * (len(threads) + 1)
    width, height = place(TICKS[-1]) + 30, 50 + pitch * len(rows)
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    parts.append(text(LABEL_WIDTH - 20, 16, "end", "The peer's time over Weft's. Red: the target."))
    for index, count in enumerate(threads):
        words = f"■ {count} thread{'s' * (count > 1)}"
        parts.append(text(LABEL_WIDTH + 90 * index, 16, "start", words, COLOURS[index % 3]))
    for tick in TICKS:
        parts.append(text(place(tick), 36, "middle", f"{tick}×"))
        parts.append(line(place(tick), 40, height, "black" if tick == 1 else "#dddddd"))
    for number, row in enumerate(rows):
        top = 46 + number * pitch
        parts.append(text(LABEL_WIDTH - 8, top + pitch / 2, "end", row.label))
        for index, (ratio, target) in enumerate(zip(row.ratios, row.targets, strict=True)):
            y, colour = top + index * BAR, COLOURS[index % 3]
            parts.append(
                f'<path d="M{place(1)} {y}H{place(ratio)}v{BAR}H{place(1)}" fill="{colour}"/>'
            )
            parts += [line(place(target), y, y + BAR, "red")] if target else []
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])
