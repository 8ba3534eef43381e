"""Chooses the camera that fits a frame: the given one, or a guess where that cannot be right."""

from __future__ import annotations

import logging

from headpose_ros.geometry.camera import Camera

_log = logging.getLogger(__name__)
# As a share of the frame's long side. A 250 degree fisheye has several times this.
SHORTEST_FOCAL_LENGTH = 0.05


def _misfit(camera: Camera, width: int, height: int) -> str:
    """Why a calibration cannot be that of frames of this size. Empty if it can."""
    if not camera.calibrated:
        return ""
    if (camera.width - camera.height) * (width - height) < 0:
        return (
            f"The calibration is for {camera.width}x{camera.height}, but the frames are "
            f"{width}x{height}, so fov is used instead. Calibrate the camera in this orientation."
        )
    fitted = camera.resized(width, height)
    if min(fitted.fx, fitted.fy) < SHORTEST_FOCAL_LENGTH * max(width, height):
        return (
            f"The calibration's focal length in K is {camera.fx:g} pixels, which no lens has, so "
            "fov is used instead. Calibrate the camera, or give K in pixels."
        )
    return ""


class LensChoice:
    """Gives the same object for as long as it can, since a camera caches what it works out."""

    def __init__(self) -> None:
        self._asked: tuple | None = None
        self.doubt = ""

    def choose(self, given: Camera | None, width: int, height: int, fov: float) -> Camera:
        if (given, width, height, fov) != self._asked:
            doubt = _misfit(given, width, height) if given else ""
            if given and not doubt:
                self._camera = given.resized(width, height)
            else:
                self._camera = Camera.from_fov(width, height, fov)
            if doubt and doubt != self.doubt:
                _log.warning("%s", doubt)
            self._asked, self.doubt = (given, width, height, fov), doubt
        return self._camera
