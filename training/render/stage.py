"""What is before the camera: people in their poses, and the light.

A "turn" is a rotation in the optical frame, and the identity faces the camera.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from training.render.people.mesh import directions, unit
from training.render.people.person import Person

# The data sets' face frame is the mesh's, pitched down by this many degrees.
FACE_FRAME_PITCH = 5.0
# A real eye that looks into the lens resembles a rendered one that looks this much higher.
GAZE_LIFT = 6.0
# From the axes of mesh.py to those of a turn.
MESH_AXES = Rotation.from_euler("x", 180 - FACE_FRAME_PITCH, degrees=True)
NOSE = np.array([0.0, 0.0, -1.0])


def turn_of(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Rotation:
    """From the angles of `Head.angles`: yaw + is the person's own left, and pitch + is down."""
    return Rotation.from_euler("YXZ", [-yaw, pitch, -roll], degrees=True)


@dataclass(frozen=True, eq=False)
class Actor:
    """A person at one moment. Vectors are in the optical frame, and lengths in metres."""

    person: Person
    # The eye point.
    position: np.ndarray
    turn: Rotation
    trunk_turn: Rotation
    # A unit vector from the eye point.
    gaze: np.ndarray
    # 0 is shut, and 1 is as open as this gaze leaves the lids.
    eyes_open: float = 1.0
    # Places a raised hand among the head's parts: a 4x4 matrix from `hand_at`.
    hand: np.ndarray | None = None

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Points of the person's mesh, in the optical frame."""
        return self.position + (self.turn * MESH_AXES).apply(points * self.person.traits.eye_span)


@dataclass(frozen=True, eq=False)
class Light:
    """Directions point at the lamps, in the optical frame. Colours are linear BGR."""

    key: np.ndarray
    key_colour: np.ndarray
    fill: np.ndarray
    fill_colour: np.ndarray
    ambient: np.ndarray
    # Infrared comes from beside the lens, wherever the person stands.
    infrared: bool = False
    # In radii of the iris.
    pupil_size: float = 0.4
    # How brightly the retina shines back.
    pupil_glow: float = 0.0


def random_light(random: np.random.Generator, infrared: bool) -> Light:
    if infrared:
        return Light(
            key=unit(NOSE + random.normal(0, 0.1, 3)),
            key_colour=np.full(3, random.uniform(0.5, 1.5)),
            fill=NOSE,
            fill_colour=np.zeros(3),
            ambient=np.full(3, random.uniform(0.01, 0.12)),
            infrared=True,
            pupil_size=random.uniform(0.35, 0.7),
            pupil_glow=random.uniform(0.3, 0.9) if random.random() < 0.5 else 0.0,
        )
    warmth = random.normal(0, 0.1) * np.array([-1, 0, 1])
    level = random.lognormal(0, 0.3) * (1 + warmth)
    return Light(
        key=turn_of(random.normal(0, 55), random.normal(-28, 22)).apply(NOSE),
        key_colour=level * random.uniform(0.25, 1.1),
        fill=turn_of(random.uniform(-150, 150), random.normal(-5, 25)).apply(NOSE),
        fill_colour=level * random.uniform(0, 0.4),
        ambient=level * random.uniform(0.08, 0.55),
        pupil_size=random.uniform(0.25, 0.55),
    )


def hand_at(azimuth: float, elevation: float, tilt: float = 0.0, gap: float = 0.0) -> np.ndarray:
    """A palm towards the head, in degrees round it and up, and `gap` eye spans off it."""
    outward = directions(np.array(azimuth), np.array(elevation))
    placement = np.eye(4)
    facing = Rotation.from_euler("YXZ", [azimuth, -elevation / 2, tilt], degrees=True)
    # On the person's left it is their left hand.
    placement[:3, :3] = facing.as_matrix() * [-1 if azimuth > 0 else 1, 1, 1]
    placement[:3, 3] = [0, -0.4, -1.0] + outward * (np.array([1.6, 2.2, 1.95]) + gap)
    return placement


def random_actor(
    person: Person, position: np.ndarray, random: np.random.Generator, sides: str
) -> Actor:
    """`sides` is "front", "back" or "all": which half of the head the camera sees, roughly."""
    if sides == "back" or (sides == "all" and random.random() < 0.45):
        yaw = random.uniform(80, 280)
    else:
        yaw = random.uniform(-100, 100) if random.random() < 0.65 else random.normal(0, 25)
    pitch = random.uniform(-50, 65) if random.random() < 0.45 else random.normal(3, 13)
    # Part of a steep view is the camera's height, and the rest is the neck.
    height = np.clip(0.3 * pitch * np.cos(np.radians(yaw)) + random.normal(2, 10), -30, 45)
    pitch -= 0.6 * height * np.cos(np.radians(yaw))
    if abs(yaw) > 100:
        # From behind, the shoulders would hide a head that is bowed any further.
        pitch = min(pitch, 35 + height)
    camera = sight_to(position) * turn_of(0, height, random.normal(0, 3))
    turn = camera * turn_of(yaw, pitch, random.normal(0, 9))
    twist = np.clip(random.normal(15 * np.sin(np.radians(yaw)), 20), -55, 55)
    trunk_turn = camera * turn_of(yaw - twist, 0.3 * pitch + random.normal(-3, 4))

    gaze = turn * turn_of(*np.clip(random.normal((0, 3), (18, 13)), (-42, -28), (42, 35)))
    to_lens = -unit(position)
    meets_lens = random.random() < 0.25 and turn.apply(NOSE) @ to_lens > np.cos(np.radians(40))
    hand = None
    if random.random() < 0.12:
        hand = hand_at(
            azimuth=random.uniform(-95, 95),
            elevation=random.uniform(-55, 15),
            tilt=random.normal(0, 30),
            gap=random.exponential(0.3),
        )
    lids = [random.uniform(0.8, 1), random.random(), 0.0]
    return Actor(
        person=person,
        position=position,
        turn=turn,
        trunk_turn=trunk_turn,
        gaze=to_lens if meets_lens else gaze.apply(NOSE),
        eyes_open=float(random.choice(lids, p=[0.72, 0.14, 0.14])),
        hand=hand,
    )


def sight_to(position: np.ndarray) -> Rotation:
    """A camera that pans and then tilts to look at a point."""
    x, y, z = position
    return Rotation.from_euler("YX", [np.arctan2(x, z), np.arctan2(-y, np.hypot(x, z))])
