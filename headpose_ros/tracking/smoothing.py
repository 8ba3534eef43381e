"""Smoothing that is strong at rest and gives way in motion (the 1 euro filter, Casiez et al.)."""

from __future__ import annotations

import math

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import ZERO, Quaternion, Transform, Vector

# Cut-off frequencies in hertz: at rest, and their rise with speed.
RESTING_CUTOFF = 0.4
CUTOFF_PER_RADIAN_A_SECOND = 6.5
CUTOFF_PER_METRE_A_SECOND = 25.0
SPEED_CUTOFF = 2.5
# Distance comes from head size, and is this many times noisier than direction.
DISTANCE_NOISE = 4.0


def share_of_new(cutoff: float, seconds: float) -> float:
    return 1 - math.exp(-math.tau * cutoff * seconds)


class PoseSmoother:
    """Works on the rotation itself, so no angle wraps or locks."""

    def __init__(self, position: Vector, orientation: Quaternion) -> None:
        self.position = self._last_position = position
        self.orientation = self._last_orientation = orientation
        self._velocity = self._spin = ZERO

    def update(
        self, position: Vector, orientation: Quaternion, seconds: float, strength: float
    ) -> None:
        """Raising `strength` steadies the pose and adds lag."""
        follow = share_of_new(SPEED_CUTOFF, seconds)
        turn = rotations.difference(self._last_orientation, orientation)
        self._spin = rotations.lerp(self._spin, rotations.scale(turn, 1 / seconds), follow)
        step = rotations.add(position, self._last_position, -1.0)
        self._velocity = rotations.lerp(self._velocity, rotations.scale(step, 1 / seconds), follow)
        self._last_position, self._last_orientation = position, orientation

        cutoff = RESTING_CUTOFF + CUTOFF_PER_RADIAN_A_SECOND * math.hypot(*self._spin)
        behind = rotations.difference(self.orientation, orientation)
        share = share_of_new(cutoff / strength, seconds)
        self.orientation = rotations.turned(self.orientation, behind, share)

        sight = rotations.unit(position)
        closing = abs(rotations.dot(self._velocity, sight))
        sideways = math.hypot(*rotations.cross(self._velocity, sight))
        across, along = (
            share_of_new((RESTING_CUTOFF + CUTOFF_PER_METRE_A_SECOND * speed) / strength, seconds)
            for speed in (sideways, closing / DISTANCE_NOISE)
        )
        gap = rotations.add(position, self.position, -1.0)
        moved = rotations.add(self.position, gap, across)
        self.position = rotations.add(moved, sight, (along - across) * rotations.dot(gap, sight))

    def move(self, motion: Transform) -> None:
        """Carries the state along when the camera moves."""
        turn = motion.rotation
        self.position, self._last_position = map(motion.apply, (self.position, self._last_position))
        self.orientation = rotations.multiply(turn, self.orientation)
        self._last_orientation = rotations.multiply(turn, self._last_orientation)
        self._velocity = rotations.rotate(turn, self._velocity)
        self._spin = rotations.rotate(turn, self._spin)
