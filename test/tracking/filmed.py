"""The rendered clips, with their truth."""

import json
from functools import cache

import cv2

from headpose_ros import Camera
from test.support.paths import ROOT


@cache
def filmed(name):
    """The camera, and each frame's picture and truth."""
    truth = json.loads((ROOT / f"test/clips/{name}.json").read_text())
    video = cv2.VideoCapture(str(ROOT / f"test/clips/{name}.mp4"))
    return Camera(**truth["camera"]), [(video.read()[1], frame) for frame in truth["frames"]]


def followed(tracker, name):
    """For each frame, the heads and the true ones."""
    camera, frames = filmed(name)
    return [(tracker.update(image, true["stamp"], camera), true["heads"]) for image, true in frames]


def in_turn(names):
    return [name for name, before in zip(names, [None, *names]) if name != before]
