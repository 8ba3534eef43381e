"""Frames of the built-in clip. Its script says what happens when."""

from functools import cache

from headpose_ros.sources.videos import Video
from headpose_ros.support.demo_clip import DEMO_CLIP

RATE = 20
# Seconds at which the nearer person looks at the camera, at the other, and aside with the eyes
# alone. At the last of these, the other's eyes are shut.
AT_CAMERA, AT_EACH_OTHER, ASIDE = 1.0, 3.0, 8.0


@cache
def demo_frames():
    return [shot.frame.bgr for shot in Video(DEMO_CLIP).shots()]


def demo_frame(seconds):
    return demo_frames()[round(seconds * RATE)]
