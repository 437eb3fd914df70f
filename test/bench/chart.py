"""Draws ratios of run times as an SVG chart: a panel for each peer, a bar for each program.

Bars start at 1 on a logarithmic axis, so that a win and a loss by the same factor are equally long.
"""

import math
from collections.abc import Iterator, Mapping
from html import escape

Rows = Mapping[str, Mapping[str, float]]

NAME_WIDTH = 120
PANEL_WIDTH = 220
LABEL_WIDTH = 42  # room for the figure at the end of the longest bar
ROW_HEIGHT = 21
BAR_HEIGHT = 13
TOP = 78
WIN, LOSS, INK, FAINT = "#2b6cb0", "#d9730d", "#1f2328", "#f3f5f7"


def text(x: float, y: float, words: str, anchor: str, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, color: str) -> str:
    return (f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'fill="{color}"/>')


def baseline(row: int) -> float:
    return TOP + (row + 0.7) * ROW_HEIGHT


def draw_panel(rows: Rows, peer: str, title: str, axis: float, scale: float) -> Iterator[str]:
    yield text(axis, TOP - 10, f"over {title}", "middle", bold=True)
    for index, ratios in enumerate(rows.values()):
        ratio = ratios.get(peer)
        if ratio is None:
            continue
        end = axis + scale * math.log(ratio)
        yield box(min(axis, end), TOP + index * ROW_HEIGHT + (ROW_HEIGHT - BAR_HEIGHT) / 2,
                  abs(end - axis), BAR_HEIGHT, WIN if ratio <= 1 else LOSS)
        offset, anchor = (-4, "end") if ratio <= 1 else (4, "start")
        yield text(end + offset, baseline(index), f"{ratio:.2f}", anchor, index == len(rows) - 1)
    yield box(axis - 0.5, TOP, 1, len(rows) * ROW_HEIGHT, INK)


def draw_chart(rows: Rows, peers: Mapping[str, str]) -> str:
    """The last row is the summary. `peers` gives the title for each key of the rows."""
    width = NAME_WIDTH + PANEL_WIDTH * len(peers)
    height = TOP + ROW_HEIGHT * len(rows) + 10
    logarithms = [0.1, -0.1, *(math.log(row[peer]) for row in rows.values() for peer in peers
                               if peer in row)]
    scale = (PANEL_WIDTH - 2 * LABEL_WIDTH) / (max(logarithms) - min(logarithms))
    shapes = [box(0, 0, width, height, "white"),
              text(10, 22, "wasmunch's run time over the peer's", "start", bold=True),
              text(10, 40, "Left of the line, wasmunch is faster. Logarithmic scale.", "start")]
    for index, name in enumerate(rows):
        if index % 2 == 0:
            shapes.append(box(0, TOP + index * ROW_HEIGHT, width, ROW_HEIGHT, FAINT))
        shapes.append(text(10, baseline(index), name, "start", index == len(rows) - 1))
    for index, (peer, title) in enumerate(peers.items()):
        axis = NAME_WIDTH + index * PANEL_WIDTH + LABEL_WIDTH - scale * min(logarithms)
        shapes += draw_panel(rows, peer, title, axis, scale)
    opening = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
               f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" '
               f'fill="{INK}">')
    return "\n".join([opening, *shapes, "</svg>\n"])
