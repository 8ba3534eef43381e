"""The report: one HTML page with no script, no picture of anyone, and nothing to fetch."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from html import escape

from headpose_ros.offline.summary import Person, Sample, Source, Summary

# People beyond these, in one recording, get their times but no chart.
MOST_CHARTS = 40
_LEFT, _WIDTH, _PLOT_HEIGHT, _BAND = 70, 810, 180, 18
_ANGLES = {"yaw": "#0072b2", "pitch": "#d55e00", "roll": "#009e73"}
_KNOWN = {
    **{"right_90": "#8c510a", "right_45": "#dfb56d", "front": "#5ab45a"},
    **{"left_45": "#8db8e0", "left_90": "#2166ac", "camera": "#7b3294", "away": "#cfcfcf"},
}
_SPARE = ("#e69f00", "#56b4e9", "#cc79a7", "#009e73", "#d55e00", "#b5a800", "#0072b2", "#555555")
_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;max-width:920px;margin:2em auto;padding:0 1em;
color:#222;background:#fff}
h2{margin-top:2em;font-size:1.15em;overflow-wrap:anywhere;border-bottom:1px solid #ccc}
h3{font-size:1em}
svg{width:100%;font-size:12px}.tables{display:flex;flex-wrap:wrap;gap:0 3em;align-items:start}
th,td{padding:.1em .6em;text-align:right}th:first-child,td:first-child{text-align:left}
i{display:inline-block;width:.8em;height:.8em;margin-right:.4em}.problem{color:#a00}
"""
Colours = dict[str, str]


def report_page(summary: Summary, problems: list[str]) -> str:
    spare = itertools.cycle(_SPARE)
    colours = defaultdict(lambda: next(spare), _KNOWN)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width,initial-scale=1">',
        f'<link rel="icon" href="data:,"><title>Head pose report</title><style>{_STYLE}</style>',
        "<h1>Head pose report</h1><p>Angles are in degrees, against the camera's "
        "axis. Yaw + is the "
        "person's own left, and pitch + is down. Someone who leaves and returns counts as "
        "a new person.</p>",
        *(f'<p class="problem">{escape(problem)}</p>' for problem in problems),
    ]
    for source in summary.sources():
        parts.append(f"<h2>{escape(source.headline)}</h2>")
        charted = {person.id for person in source.longest_seen(MOST_CHARTS) if person.samples}
        for person in source.people.values():
            if person.id:
                parts.append(
                    f"<h3>Person {person.id}, in view for {source.amount_text(person.amount)}</h3>"
                )
            if person.id in charted:
                parts.append("".join(_chart(person, source, colours)))
            tables = (
                _table("Attention", person.attention, source, colours),
                _table("Target", person.targets, source, colours),
            )
            parts.append(f'<div class="tables">{"".join(tables)}</div>')
    return "\n".join([*parts, "</html>\n"])


def _table(title: str, amounts: Counter[str], source: Source, colours: Colours) -> str:
    rows = "".join(
        f'<tr><td><i style="background:{colours[name]}"></i>{escape(name)}</td>'
        f"<td>{source.amount_text(amount)}</td><td>{amount / (amounts.total() or 1):.0%}</td></tr>"
        for name, amount in amounts.most_common()
    )
    unit = "Heads" if source.is_photos else "Time"
    return f"<table><tr><th>{title}</th><th>{unit}</th><th>Share</th></tr>{rows}</table>"


def _chart(person: Person, source: Source, colours: Colours) -> Iterator[str]:
    limit = (
        90 if all(abs(angle) <= 90 for sample in person.samples for angle in sample.angles) else 180
    )

    def x(time: float) -> float:
        return round(_LEFT + _WIDTH * time / (source.seconds or 1), 1)

    def y(angle: float) -> float:
        return round(24 + _PLOT_HEIGHT * (limit - angle) / (2 * limit), 1)

    bottom = y(-limit)
    yield (
        f'<svg viewBox="0 0 900 {bottom + 2 * _BAND + 42}" role="img" '
        'aria-label="Angles over time">'
    )
    for angle in range(-limit, limit + 1, limit // 2):
        yield f'<path d="M{_LEFT} {y(angle)}h{_WIDTH}" stroke="{"#ddd" if angle else "#999"}"/>'
        yield f'<text x="{_LEFT - 8}" y="{y(angle) + 4}" text-anchor="end">{angle}&deg;</text>'
    for index, (name, colour) in enumerate(_ANGLES.items()):
        steps = "".join(
            f"{'M' if s.after_gap else 'L'}{x(s.time)} {y(s.angles[index])}" for s in person.samples
        )
        yield (
            f'<path d="{steps}" fill="none" stroke="{colour}" stroke-width="1.5" '
            'stroke-linejoin="round"/>'
        )
        yield (
            f'<text x="{_LEFT + 55 * index}" y="14" fill="{colour}" '
            f'font-weight="bold">{name}</text>'
        )
    for index, field in enumerate(("attention", "target")):
        top = bottom + 10 + index * (_BAND + 4)
        yield f'<text x="{_LEFT - 8}" y="{top + 13}" text-anchor="end">{field}</text>'
        yield from _band(person.samples, field, source.period * person.stride, top, x, colours)
    for tick in range(6):
        time = source.seconds * tick / 5
        yield (
            f'<text x="{x(time)}" y="{bottom + 2 * _BAND + 32}" '
            f'text-anchor="middle">{time:.1f} s</text>'
        )
    yield "</svg>"


def _band(
    samples: list[Sample],
    field: str,
    last_length: float,
    top: float,
    x: Callable[[float], float],
    colours: Colours,
) -> Iterator[str]:
    start = samples[0].time
    for sample, following in itertools.zip_longest(samples, samples[1:]):
        name, seen_on = getattr(sample, field), following and not following.after_gap
        if seen_on and getattr(following, field) == name:
            continue
        width = max(x(following.time if seen_on else sample.time + last_length) - x(start), 0.5)
        yield (
            f'<rect x="{x(start)}" y="{top}" width="{width:.1f}" height="{_BAND}" '
            f'fill="{colours[name]}">'
            f"<title>{escape(name)}, from {start:.1f} s</title></rect>"
        )
        start = following.time if following else start
