"""Detection figures, through `HeadTracker.estimate`."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from headpose_ros import HeadTracker
from training.evaluation.pose import head_in
from training.packs.labels import BOX, PEOPLE_GROUPS, SQUARELY_BACK, Labels
from training.packs.pack import Pack
from training.runtime import BACK_DEGREES

MATCHING_IOU = 0.4
# Heads are collected down to this confidence, to draw the whole curve.
LEAST_CONFIDENCE = 0.02


def overlaps(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    shared = (np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])).clip(0).prod(1)
    return shared / ((box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(1) - shared)


def judge(boxes: list[np.ndarray], truth: np.ndarray, wanted: np.ndarray) -> list[bool | None]:
    """For boxes in order of confidence: a hit, a false hit, or None on a face that is ignored."""
    verdicts: list[bool | None] = []
    claimed = np.zeros(len(truth), bool)
    for box in boxes:
        overlap = overlaps(box, truth)
        best = overlap.argmax() if len(truth) else None
        if best is None or overlap[best] < MATCHING_IOU or claimed[best]:
            verdicts.append(False)
        else:
            claimed[best] = wanted[best]
            verdicts.append(True if wanted[best] else None)
    return verdicts


def wanted_faces(
    image: np.ndarray, rows: Labels, face_size: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """A photo's boxes, which of them should be found, and the `min_face_size` that finds those.

    `face_size` is the smallest face's share of the photo's long side.
    """
    boxed = rows.where(~np.isnan(rows.numbers(*BOX)).any(axis=1))
    top, bottom, ignore = boxed.numbers("y0", "y1", "ignore").T
    smallest = face_size * max(image.shape)
    wanted = (bottom - top >= smallest) & (ignore != 1)
    return boxed.numbers(*BOX), wanted, min(smallest / image.shape[1], 1.0)


def facing_of(rows: Labels) -> np.ndarray:
    """For each of a photo's boxes, in degrees; NaN where the pack does not say."""
    return rows.numbers("facing")[~np.isnan(rows.numbers(*BOX)).any(axis=1), 0]


def _judged(
    tracker: HeadTracker, image: np.ndarray, truth: np.ndarray, wanted: np.ndarray, has_backs: bool
) -> list[tuple[float, bool]]:
    """Each head's confidence, and whether it is a hit."""
    heads = sorted(tracker.estimate(image), key=lambda head: -head.confidence)
    if len(truth) and not has_backs:
        # A set of faces does not box whoever is turned away.
        heads = [head for head in heads if not head.turned_away]
    verdicts = judge([np.array(head.box) for head in heads], truth, wanted)
    return [(head.confidence, hit) for head, hit in zip(heads, verdicts) if hit is not None]


def figures(tracker: HeadTracker, pack: Pack, labels: Labels) -> dict[str, float]:
    """Faces under `min_face_size` of a photo's long side are ignored. Shares are in percent."""
    default, face_size = tracker.settings.min_confidence, tracker.settings.min_face_size
    has_backs = labels.has("facing")
    scored, reported, faces = [], [], 0
    for image, rows in pack.photos(None, 3, labels):
        truth, wanted, share_of_width = wanted_faces(image, rows, face_size)
        wanted &= ~(facing_of(rows) > BACK_DEGREES)
        faces += int(wanted.sum())
        tracker.configure(min_face_size=share_of_width, min_confidence=LEAST_CONFIDENCE)
        scored += _judged(tracker, image, truth, wanted, has_backs)
        # A lower confidence also searches further, so the default needs a run of its own.
        tracker.configure(min_confidence=default)
        reported.append([hit for _, hit in _judged(tracker, image, truth, wanted, has_backs)])
    tracker.configure(min_face_size=face_size)

    _, hit = np.array(sorted(scored, reverse=True), float).reshape(-1, 2).T
    summary: dict[str, float] = {"photos": len(reported), "faces": faces}
    if faces:
        allowed = np.cumsum(1 - hit) <= 0.1 * len(reported)
        summary["recall at 0.1"] = 100 * hit[allowed].sum() / faces
        summary["recall"] = 100 * sum(map(sum, reported)) / faces
    false_hits = [hits.count(False) for hits in reported]
    return summary | {"false hits": sum(false_hits), "in photos": sum(map(bool, false_hits))}


def back_figures(tracker: HeadTracker, pack: Pack, labels: Labels) -> dict[str, float]:
    """What becomes of the heads that are seen squarely from behind, in percent."""
    face_size, classes = tracker.settings.min_face_size, []
    files = labels.words("file")
    with_backs = np.isin(files, files[labels.numbers("facing")[:, 0] > SQUARELY_BACK])
    for image, rows in pack.photos(None, 3, labels.where(with_backs)):
        truth, wanted, share_of_width = wanted_faces(image, rows, face_size)
        tracker.configure(min_face_size=share_of_width)
        heads = tracker.estimate(image)
        for box in truth[wanted & (facing_of(rows) > SQUARELY_BACK)]:
            head = head_in(box, heads)
            classes.append(head.attention if head else "")
    tracker.configure(min_face_size=face_size)
    if not classes:
        return {}
    back, missed = classes.count("back"), classes.count("")
    profile = classes.count("left_90") + classes.count("right_90")
    counts = {"back": back, "profile": profile, "facing": len(classes) - back - profile - missed}
    return {"heads": len(classes)} | {f"as {k}": 100 * n / len(classes) for k, n in counts.items()}


def group_figures(tracker: HeadTracker, pack: Pack, labels: Labels) -> dict[str, dict[str, float]]:
    """The percentage of each group of people whose face is found."""
    found = defaultdict(list)
    for image, rows in pack.photos(None, 3, labels):
        faces = [head for head in tracker.estimate(image) if not head.turned_away]
        for box, *groups in zip(rows.numbers(*BOX), *map(rows.words, PEOPLE_GROUPS)):
            for name in ("all", *map("{} {}".format, PEOPLE_GROUPS, groups)):
                found[name].append(head_in(box, faces) is not None)
    return {
        name: {"faces": len(found[name]), "found": 100 * float(np.mean(found[name]))}
        for name in ("all", *sorted(found.keys() - {"all"}))
    }
