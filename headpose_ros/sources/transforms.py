"""Finds the poses of tf frames at a frame's stamp, and refuses those that have gone stale.

tf's own "latest" is the oldest time that a whole chain shares, however long ago that is. So each
link is looked up by itself, and judged by its own rate.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from headpose_ros.geometry.rotations import Transform

# A link is stale when it has missed this many of its own periods, within these limits in seconds.
MISSED_PERIODS = 2.5
SHORTEST_LIFE, LONGEST_LIFE = 0.15, 5.0

# Takes a parent, its child and a time in nanoseconds. Gives the child's pose, if it is known.
Lookup = Callable[[str, str, int], Transform | None]


@dataclass
class _Link:
    parent: str
    # In nanoseconds. None for a static link.
    latest: int | None
    period: float = 0.0

    def is_stale_at(self, nanoseconds: int) -> bool:
        life = min(max(MISSED_PERIODS * self.period, SHORTEST_LIFE), LONGEST_LIFE)
        return self.latest is not None and (nanoseconds - self.latest) / 1e9 > life


class _UnknownError(Exception):
    """Its text says why a pose cannot be told."""


class TransformTree:
    """`lookup` reads the buffer that holds the transforms. `note` each as it goes in there."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._links: dict[str, _Link] = {}

    def note(self, parent: str, child: str, nanoseconds: int | None) -> None:
        """A static transform has no time."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        link = self._links.get(child)
        if link is None or link.latest is None or nanoseconds is None:
            self._links[child] = _Link(parent, nanoseconds)
        elif nanoseconds > link.latest:
            gap = (nanoseconds - link.latest) / 1e9
            # One pause does not make a fast link a slow one.
            link.period = min(gap, 2 * link.period) if link.period else gap
            link.parent, link.latest = parent, nanoseconds

    def forget_link(self, child: str) -> None:
        self._links.pop(child, None)

    def forget_moving_links(self) -> None:
        self._links = {child: link for child, link in self._links.items() if link.latest is None}

    def poses(
        self, frames: Iterable[str], camera: str, nanoseconds: int, doubt: Callable[[str], object]
    ) -> dict[str, Transform]:
        """Of those frames whose poses are known, in the camera's frame."""
        poses = {}
        for frame in frames:
            try:
                poses[frame] = self._pose(frame.lstrip("/"), camera, nanoseconds)
            except _UnknownError as cause:
                doubt(
                    f"No transform to {frame}: {cause}. Its targets are skipped, and a fixed_frame "
                    "gives way to the camera's frame. Check what publishes it."
                )
        return poses

    def _pose(self, frame: str, camera: str, nanoseconds: int) -> Transform:
        above_frame, above_camera = self._lineage(frame), self._lineage(camera)
        shared = next((name for name in above_frame if name in above_camera), None)
        if shared is None:
            raise _UnknownError(f"tf does not connect it to {camera}")
        of_frame = self._through(above_frame[: above_frame.index(shared)], nanoseconds)
        of_camera = self._through(above_camera[: above_camera.index(shared)], nanoseconds)
        return of_camera.inverse().after(of_frame)

    def _lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root, or until a loop closes."""
        lineage = [frame]
        while (link := self._links.get(lineage[-1])) and link.parent not in lineage:
            lineage.append(link.parent)
        return lineage

    def _through(self, children: list[str], nanoseconds: int) -> Transform:
        pose = Transform()
        for child in children:
            link = self._links[child]
            if link.is_stale_at(nanoseconds):
                raise _UnknownError(f"{link.parent} -> {child} has stopped, or is late")
            # A frame often comes before the transforms of its moment. The latest is then the best.
            moment = nanoseconds if link.latest is None else min(nanoseconds, link.latest)
            step = self._lookup(link.parent, child, moment)
            if step is None:
                raise _UnknownError(f"{link.parent} -> {child} is not known at the frame's stamp")
            pose = step.after(pose)
        return pose
