#!/usr/bin/env python3
"""Draws the run-time speed-ups in a JSON file of compare.py as an SVG bar chart."""

import argparse
import json
import math
from pathlib import Path

ROW, LABELS, PER_DOUBLING, MARGIN = 20, 150, 100, 34
AHEAD, BEHIND, INK = "#2a7ab9", "#c8553d", "#333"


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def draw(speedups: dict[str, float]) -> str:
    """The scale is logarithmic, so that half as fast and twice as fast are bars of one length."""
    first = min(-1, math.floor(math.log2(min(speedups.values()))))
    last = max(1, math.ceil(math.log2(max(speedups.values()))))

    def place(ratio: float) -> float:
        return LABELS + PER_DOUBLING * (math.log2(ratio) - first)

    width, bottom = place(2**last) + 60, MARGIN + ROW * len(speedups)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(LABELS, 20, "start", "Speed-up over the better peer"),
    ]
    for ratio in (2.0**power for power in range(first, last + 1)):
        line = f"M{place(ratio):.0f} {MARGIN}V{bottom}"
        shapes.append(f'<path d="{line}" stroke="{INK if ratio == 1 else "#ddd"}"/>')
        shapes.append(text(place(ratio), bottom + 16, "middle", f"{ratio:g}x"))
    for row, (name, ratio) in enumerate(sorted(speedups.items(), key=lambda item: -item[1])):
        top, (left, right) = MARGIN + ROW * row, sorted((place(1), place(ratio)))
        box = f'x="{left:.0f}" y="{top + 3}" width="{right - left:.0f}" height="{ROW - 6}"'
        shapes.append(f'<rect {box} fill="{AHEAD if ratio >= 1 else BEHIND}"/>')
        shapes.append(text(LABELS - 10, top + 14, "end", name))
        shapes.append(text(right + 5, top + 14, "start", f"{ratio:.2f}x"))
    size = f'width="{width:.0f}" height="{bottom + 26}"'
    style = f'font-family="sans-serif" font-size="12" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([opening, *shapes, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    workloads = json.loads(parser.parse_args().json.read_text())["workloads"]
    speedups = {name: own["speedup"]["run_s"] for name, own in workloads.items()}
    print(draw({name: ratio for name, ratio in speedups.items() if ratio}))


if __name__ == "__main__":
    main()
