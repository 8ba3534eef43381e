"""Figures for rendered clips with their truth, through `HeadTracker.update`."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, HeadPoseError, HeadTracker
from training.evaluation.pose import head_in

# A head that shows less than this is not asked for.
LEAST_VISIBLE = 0.5


class Moment(NamedTuple):
    """One person in one frame. With no head reported, `id` is 0 and the rest is NaN."""

    id: int
    # The rotation vector from the truth to the answer, in degrees.
    residue: np.ndarray
    # The distance over the true one, had `eye_span` been the person's own.
    distance_ratio: float


def _moments(tracker: HeadTracker, clip: Path) -> Iterator[tuple[int, Moment]]:
    try:
        truth = json.loads(clip.with_suffix(".json").read_text())
        camera, frames = Camera(**truth["camera"]), truth["frames"]
    except (OSError, ValueError, KeyError, TypeError):
        raise HeadPoseError(f"{clip} has no truth beside it. Give a rendered clip.") from None
    spans = {person["id"]: person["eye_span"] for person in truth["people"]}
    video = cv2.VideoCapture(str(clip))
    tracker.reset()
    for frame in frames:
        read, image = video.read()
        if not read:
            raise HeadPoseError(f"{clip} is shorter than its truth. Render it again.")
        heads = tracker.update(image, frame["stamp"], camera)
        for true in frame["heads"]:
            if true["visible"] < LEAST_VISIBLE:
                continue
            head = head_in(np.array(true["box"]), heads)
            if head is None:
                yield true["id"], Moment(0, np.full(3, np.nan), np.nan)
                continue
            found, wanted = Rotation.from_quat([head.orientation, true["orientation"]])
            ratio = np.linalg.norm(head.position) / np.linalg.norm(true["position"])
            ratio *= spans[true["id"]] / tracker.settings.eye_span
            yield true["id"], Moment(head.id, (found * wanted.inv()).as_rotvec(True), float(ratio))


def figures(tracker: HeadTracker, clips: list[Path]) -> dict[str, float]:
    """Shares are in percent of all people's frames, and errors in degrees."""
    people = defaultdict(list)
    for clip in clips:
        for person, moment in _moments(tracker, clip):
            people[clip, person].append(moment)
    held, residues, ratios, jumps = [], [], [], []
    for moments in people.values():
        ids, own_residues, own_ratios = map(np.array, zip(*moments))
        held += ((ids > 0) & (ids == np.bincount(ids, ids > 0).argmax())).tolist()
        residues += own_residues.tolist()
        ratios += own_ratios.tolist()
        steps = np.linalg.norm(np.diff(own_residues, axis=0), axis=1)
        jumps.append(np.nan_to_num(steps).max(initial=0))
    summary = {"people": len(people), "frames": len(held)}
    if not any(held):
        return summary | {"found": 0.0}
    return summary | {
        "found": 100 * np.isfinite(ratios).mean(),
        "one id": 100 * np.mean(held),
        "geodesic": np.nanmean(np.linalg.norm(residues, axis=1)),
        "size error": 100 * np.nanmean(np.abs(np.subtract(ratios, 1))),
        # The largest change of each person's error from one frame to the next: the median of those.
        "largest jump": np.median(jumps),
    }
