"""Figures for gaze and lids, end to end: through `HeadTracker.estimate`."""

from __future__ import annotations

import math

import numpy as np
from scipy.stats import chi2, mannwhitneyu

from headpose_ros import Head, HeadTracker
from training.evaluation.pose import head_in, long_lens
from training.packs.labels import BOX, GAZE, PEOPLE_GROUPS, Labels
from training.packs.pack import Pack

COLUMNS = ("eyes_open", "eyes_visible", "at_lens")
# Rendered lids between these are neither plainly shut nor plainly open, and are not scored.
SHUT, OPEN = 0.1, 0.6
_TO_LENS = np.array([0.0, 0.0, -1.0])


def has_labels(labels: Labels) -> bool:
    return any(map(labels.has, COLUMNS))


def breakdown(tracker: HeadTracker, pack: Pack, labels: Labels) -> dict[str, dict[str, float]]:
    heads: list[Head | None] = []
    for image, rows in pack.photos(None, 3, labels):
        found = tracker.estimate(image, long_lens(image))
        heads += [head_in(box, found) for box in rows.numbers(*BOX)]
    labels = labels.where(np.concatenate(list(labels.by_file().values())))
    groups = {"all": np.ones(len(labels), bool)}
    for name in filter(labels.has, PEOPLE_GROUPS):
        # Renders give each person's age in years, which makes no groups.
        kinds = [kind for kind in sorted(set(labels.words(name))) if not kind.isdecimal()]
        groups |= {f"{name} {kind}": labels.words(name) == kind for kind in kinds}
    if labels.has("facing"):
        groups["facing to 45"] = labels.numbers("facing")[:, 0] <= 45
    readings = np.array([_reading(head) for head in heads])
    return {name: _figures(readings[rows], labels.where(rows)) for name, rows in groups.items()}


def _reading(head: Head | None) -> list[float]:
    """Openness, the gaze's deviation and the gaze. NaN for what is not given."""
    if head is None or head.eyes_open is None:
        return [math.nan] * 5
    if head.gaze is None or head.gaze_deviation is None:
        return [head.eyes_open, *[math.nan] * 4]
    return [head.eyes_open, head.gaze_deviation, *head.gaze]


def _figures(readings: np.ndarray, labels: Labels) -> dict[str, float]:
    """Shares are in percent, and errors in degrees."""
    openness, deviations, gazes = readings[:, 0], readings[:, 1], readings[:, 2:]
    true_openness, visible, at_lens = labels.numbers(*COLUMNS).T
    readable, has_gaze = ~np.isnan(openness), ~np.isnan(deviations)
    shares = {
        "readable": readable[(visible == 1) | ~np.isnan(at_lens)],
        "hidden as unseen": ~readable[visible == 0],
        "shut found": openness[readable & (visible != 0) & (true_openness <= SHUT)] < 0.5,
        "open as shut": openness[readable & (visible != 0) & (true_openness >= OPEN)] < 0.5,
    }
    figures: dict[str, float] = {"faces": len(labels)}
    figures |= {name: 100 * hits.mean() for name, hits in shares.items() if len(hits)}
    truth = labels.numbers(*GAZE)
    known = has_gaze & (visible == 1) & (true_openness >= OPEN) & ~np.isnan(truth[:, 0])
    if known.sum() > 2:
        errors = _between(gazes[known], truth[known])
        inside = (errors / deviations[known]) ** 2 < chi2.ppf(0.9, 2)
        figures |= {"gaze": math.degrees(errors.mean()), "in 90%": 100 * inside.mean()}
        for name, axis in (("yaw slope", 0), ("pitch slope", 1)):
            pair = np.arcsin([truth[known, axis], gazes[known, axis]])
            figures[name] = np.polyfit(pair[0], pair[1], 1)[0]
    lens, away = (_between(gazes[has_gaze & (at_lens == side)], _TO_LENS) for side in (1, 0))
    if len(lens) and len(away):
        figures["into the lens"] = math.degrees(lens.mean())
        figures["AUC"] = mannwhitneyu(away, lens).statistic / (len(lens) * len(away))
    return figures


def _between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.arccos((first * second).sum(axis=-1).clip(-1, 1))
