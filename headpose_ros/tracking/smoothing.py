"""Smoothing that is strong at rest and gives way in motion (the 1 euro filter, Casiez et al.)."""

from __future__ import annotations

import math

from headpose_ros.attention.steady import BLINK_SECONDS, ROUNDING
from headpose_ros.detection.eyes import Eyes
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, ZERO, Quaternion, Transform, Vector
from headpose_ros.tracking.head import SHUT_BELOW

# Cut-off frequencies in hertz: at rest, and their rise with speed.
RESTING_CUTOFF = 0.4
CUTOFF_PER_RADIAN_A_SECOND = 6.5
CUTOFF_PER_METRE_A_SECOND = 25.0
SPEED_CUTOFF = 2.5
# Distance comes from head size, and is this many times noisier than direction.
DISTANCE_NOISE = 4.0
GAZE_CUTOFF = 1.5
# A step of the gaze is jitter up to the first of these, and is followed at once from the second.
SACCADE = math.radians(2), math.radians(7)
# A head that turns this far behind shut or hidden eyes has taken its gaze along.
MOST_BLIND_TURN = math.radians(15)


def share_of_new(cutoff: float, seconds: float) -> float:
    return 1 - math.exp(-math.tau * cutoff * seconds)


def _share_at_speed(speed: float, seconds: float, strength: float) -> float:
    return share_of_new((RESTING_CUTOFF + CUTOFF_PER_METRE_A_SECOND * speed) / strength, seconds)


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
        across = _share_at_speed(sideways, seconds, strength)
        along = _share_at_speed(closing / DISTANCE_NOISE, seconds, strength)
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


class GazeSmoother:
    """Steadies a fixation, jumps with a saccade, and remembers the gaze through a blink."""

    def __init__(self) -> None:
        # This frame's, smoothed. None while the eyes are unseen.
        self.eyes: Eyes | None = None
        # What targets are judged by: the latest open eyes, for as long as they still count.
        self.look: Eyes | None = None
        self._looked_at, self._head = 0.0, IDENTITY

    def update(self, eyes: Eyes | None, head: Quaternion, now: float, strength: float) -> None:
        seconds = now - self._looked_at
        if self.look and seconds > BLINK_SECONDS + ROUNDING:
            self.look = None
        if eyes and eyes.openness >= SHUT_BELOW:
            if self.look and strength:
                eyes = _steadied(self.look, eyes, seconds, strength)
            self.look, self._looked_at, self._head = eyes, now, head
        elif self.look and math.hypot(*rotations.difference(self._head, head)) > MOST_BLIND_TURN:
            self.look = None
        self.eyes = eyes

    def move(self, turn: Quaternion) -> None:
        if self.look:
            self.look = self.look._replace(gaze=rotations.rotate(turn, self.look.gaze))
            self._head = rotations.multiply(turn, self._head)


def _steadied(old: Eyes, new: Eyes, seconds: float, strength: float) -> Eyes:
    jitter, saccade = SACCADE
    jump = (math.dist(old.gaze, new.gaze) - jitter) / (saccade - jitter)
    share = min(max(share_of_new(GAZE_CUTOFF / strength, seconds), jump), 1.0)
    return Eyes(rotations.unit(rotations.lerp(old.gaze, new.gaze, share)), *new[1:])
