"""The comparison, as a table and as a chart."""

import math
import statistics
from typing import Any, TypeAlias
from xml.sax.saxutils import escape

Row: TypeAlias = dict[str, Any]

COLOURS = {
    "serial": "#777777",
    "hand-written": "#0072b2",
    "library": "#009e73",
    "JAX": "#cc79a7",
    "torch.compile": "#d55e00",
}


def leads(row: Row) -> dict[str, float]:
    """codegraph's speed over that of each other."""
    seconds = row["seconds"]
    return {name: seconds[name] / seconds["codegraph"] for name in COLOURS if seconds.get(name)}


def mean_lead(rows: list[Row], over: str = "") -> float:
    """Geometric, over one other where it has a time; or else over the best of each row."""
    found = (leads(row).get(over) if over else min(leads(row).values()) for row in rows)
    known = [lead for lead in found if lead]
    return statistics.geometric_mean(known) if known else 0


def three_digits(number: float) -> str:
    return f"{number:,.{max(2 - math.floor(math.log10(number)), 0)}f}" if number else ""


def table(rows: list[Row]) -> str:
    columns = [*COLOURS, "codegraph", "exact"]
    lines = [["Work", *columns, "Speed over the best other"], ["---"] * (len(columns) + 2)]
    for row in rows:
        times = (three_digits(1e3 * (row["seconds"].get(name) or 0)) for name in columns)
        lead = min(leads(row).values())
        lines.append([row["title"], *times, f"{lead:.2f}" if lead >= 0.95 else f"**{lead:.2f}**"])
    means = (three_digits(mean_lead(rows, name)) for name in COLOURS)
    lines.append(["Speed over each, geometric mean", *means, "", "", f"{mean_lead(rows):.2f}"])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def chart(rows: list[Row], place: str) -> str:
    """A bar to the best other, and a dot for each, on a logarithmic axis."""
    left, octave, top, pitch = 290, 66, 78, 22
    least, most = -2, 5
    bottom = top + pitch * len(rows)

    def x_of(lead: float) -> float:
        return round(left + octave * (min(max(math.log2(lead), least), most) - least), 1)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    def dot(x: float, y: float, name: str) -> str:
        return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{COLOURS[name]}" stroke="white"/>'

    width, height = x_of(2**most) + 75, bottom + 30
    heading = f"codegraph's speed over each other's, on {place}."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(12, 22, f"{heading} Over the best, the geometric mean is {mean_lead(rows):.2f}."),
        text(x_of(1) - 6, top - 8, "slower", "end"),
        text(x_of(1) + 6, top - 8, "faster"),
        text(width - 12, top - 8, "over the best", "end"),
    ]
    for at, name in enumerate(COLOURS):
        parts += [dot(left + 100 * at, 42, name), text(left + 100 * at + 8, 46, name)]
    for power in range(least, most + 1):
        x, colour = x_of(2**power), "#000000" if power == 0 else "#dddddd"
        parts.append(f'<path d="M{x} {top}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x, bottom + 16, f"{2**power}{'+' * (power == most)}", "middle"))
    for at, row in enumerate(rows):
        y, lead = top + pitch * (at + 0.5), min(leads(row).values())
        colour = "#9ecae1" if lead >= 1 else "#fc9272"
        parts.append(f'<path d="M{x_of(1)} {y}H{x_of(lead)}" stroke="{colour}" stroke-width="14"/>')
        parts += [dot(x_of(value), y, name) for name, value in leads(row).items()]
        parts.append(text(left - 12, y + 4, row["title"], "end"))
        parts.append(text(width - 12, y + 4, f"{lead:.2f}", "end"))
    return "\n".join([*parts, "</svg>\n"])
