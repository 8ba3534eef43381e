"""The outputs that our networks give, by name. Export copies these entries into a model."""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np

# A batch of each output, by name.
Outputs = dict[str, np.ndarray]


class Mirror(TypedDict):
    """For a mirrored crop, column `order[i]` times `signs[i]` says what column i would have."""

    order: list[int]
    signs: list[int]


def _entry(meaning: str, signs: list[int]) -> dict[str, Any]:
    return {"meaning": meaning, "mirror": Mirror(order=list(range(len(signs))), signs=signs)}


ROTATION = {
    "back": _entry("The direction from the nose to the back of the head", [-1, 1, 1]),
    "down": _entry("The direction from the crown to the chin", [-1, 1, 1]),
}
TRACKING = {
    "eye_point": _entry("The point between the eyes, in crop sides from the centre", [-1, 1]),
    "log_zoom": _entry("The log of the head's size against that in an ideal crop", [1]),
    "face_logit": _entry("The log odds that the crop holds a face", [1]),
    "log_deviation": _entry("The log of the error about each axis, in radians", [1, 1, 1]),
}
# The classes rise in yaw, so a mirror reverses them.
YAW_CLASSES = {
    "class_logits": {
        "meaning": "A logit for each of the model's classes",
        "mirror": Mirror(order=[4, 3, 2, 1, 0], signs=[1, 1, 1, 1, 1]),
    }
}
# Nothing is known of how a mirror changes these.
OWN_CLASSES = {"class_logits": {"meaning": "A logit for each of the model's classes"}}
DETECTOR = {
    "box_logit": {"meaning": "For each cell, the log odds that a face is centred near it"},
    "box_offset": {"meaning": "From each cell to its box's centre, in cells"},
    "box_log_size": {"meaning": "The log of each cell's box's width and height, in cells"},
}
EYES = {
    "gaze_offset": {"meaning": "The gaze's x and y in the strip, less the nose's share"},
    "nose_share": {"meaning": "The factors on the nose's x and y that make up that share"},
    "log_deviation": {"meaning": "The log of the gaze's error in x, and in y"},
    "open_logit": {"meaning": "The log odds that the eyes are open"},
    "seen_logit": {"meaning": "The log odds that an eye, open or shut, can be seen"},
}


def pose_outputs(tracking: bool, classes: bool) -> dict[str, Any]:
    outputs = dict(ROTATION)
    if tracking:
        outputs |= TRACKING
    if classes:
        outputs |= YAW_CLASSES
    return outputs


def joined(batches: list[Outputs]) -> Outputs:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
