"""Packs of rendered faces and scenes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from headpose_ros import Camera
from training.packs.labels import BOX, EYES, GAZE, HEAD_BOX, QUATERNION, SPLITS
from training.packs.pack import Photo
from training.render.people.mesh import unit
from training.render.people.person import make_person
from training.render.stage import Actor, random_actor, random_light, sight_to
from training.render.studio import FACE_MIDDLE, Studio, Truth, developed
from training.render.textures import Backgrounds, random_cut

VIEWS_A_PERSON = 8
# A face's picture is this many eye spans wide, which leaves room to disturb a crop of the skull.
FACE_SPANS = 6.2
# Heads in scenes count for nothing when less than this share of them shows.
LEAST_VISIBLE = 0.5
_FACES, _SCENES = 0, 1


@dataclass(frozen=True)
class Plan:
    """What a pack is to hold. No two seeds or splits share a person."""

    count: int
    backgrounds: Backgrounds
    split: str = "train"
    seed: int = 0
    sides: str = "all"
    # The share of pictures in infrared light.
    infrared: float = 0.12

    def seed_of(self, kind: int, number: int, member: int) -> tuple[int, ...]:
        return kind, SPLITS.index(self.split), self.seed, number, member


def face_photos(studio: Studio, plan: Plan, size: int) -> Iterator[Photo]:
    """Close-ups through a pinhole aimed at the face, as the tracker's crops are for any lens."""
    return itertools.islice(_faces(studio, plan, size), plan.count)


def _faces(studio: Studio, plan: Plan, size: int) -> Iterator[Photo]:
    for number in itertools.count():
        random = np.random.default_rng(plan.seed_of(_FACES, number, 0))
        person = make_person(studio.assets, plan.seed_of(_FACES, number, 1), bust=True)
        photo, span = plan.backgrounds.photo(random), person.traits.eye_span
        name = f"{plan.split}-{plan.seed}-{number}"
        for view in range(VIEWS_A_PERSON):
            distance = 0.45 * 9 ** random.random()
            actor = random_actor(person, np.array([0, 0, distance]), random, plan.sides)
            actor = _moved(actor, actor.position - actor.turn.apply(FACE_MIDDLE * span))
            focal, centre = size / FACE_SPANS * distance / span, (size - 1) / 2
            camera = Camera(size, size, fx=focal, fy=focal, cx=centre, cy=centre)
            light = random_light(random, infrared=random.random() < plan.infrared)
            background = random_cut(photo, size, size, random)
            image, (truth,) = studio.photograph(camera, [actor], light, background)
            row = _face_row(truth) | {"infrared": int(light.infrared), "person": name}
            yield f"{name}-{view}.jpg", _jpeg(image, random), [row | {"split": plan.split}]


def _moved(actor: Actor, position: np.ndarray) -> Actor:
    """Someone who looked into the lens still does."""
    if np.allclose(actor.gaze, -unit(actor.position)):
        return replace(actor, position=position, gaze=-unit(position))
    return replace(actor, position=position)


def scene_photos(studio: Studio, plan: Plan, camera: Camera) -> Iterator[Photo]:
    for number in range(plan.count):
        random = np.random.default_rng(plan.seed_of(_SCENES, number, 0))
        actors: list[Actor] = []
        for member in range(1, random.integers(1, 5) + 1):
            person = make_person(studio.assets, plan.seed_of(_SCENES, number, member))
            pixel = random.uniform((0.04, 0.12), (0.96, 0.7)) * (camera.width, camera.height)
            span_pixels = camera.height / 48 * 5 ** random.random()
            distance = max(0.45, camera.fx * person.traits.eye_span / span_pixels)
            position = np.array(camera.ray(*pixel)) * distance
            # People are drawn one over another, so they must not stand in each other.
            if all(np.linalg.norm(position - other.position) > 0.4 for other in actors):
                # A raised hand has no upper arm, which would show in a whole figure.
                actors.append(
                    replace(random_actor(person, position, random, plan.sides), hand=None)
                )
        light = random_light(random, infrared=random.random() < plan.infrared)
        background = random_cut(plan.backgrounds.photo(random), camera.width, camera.height, random)
        image, truths = studio.photograph(camera, actors, light, background)
        rows = [_scene_row(truth) | {"split": plan.split} for truth in truths]
        yield f"{plan.split}-{plan.seed}-{number}.jpg", _jpeg(image, random), rows


def _jpeg(image: np.ndarray, random: np.random.Generator) -> bytes:
    image = developed(image, random.uniform(0.3, 0.8), random.uniform(0.5, 4), random)
    quality = int(random.integers(70, 95))
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _precise(names: tuple[str, ...], values: np.ndarray) -> dict:
    """A pack rounds floats to two places, which is too few for these."""
    return {name: f"{value:.5f}" for name, value in zip(names, values)}


def _head_row(truth: Truth) -> dict:
    return {
        **dict(zip(BOX, truth.box.tolist())),
        **dict(zip(HEAD_BOX, truth.head_box.tolist())),
        "facing": truth.facing,
    }


def _scene_row(truth: Truth) -> dict:
    return _head_row(truth) | {"ignore": int(truth.visible < LEAST_VISIBLE)}


def _face_row(truth: Truth) -> dict:
    actor, traits = truth.actor, truth.actor.person.traits
    return {
        **_head_row(truth),
        **dict(zip(EYES, [*truth.eye_point.tolist(), truth.eye_span])),
        **_precise(QUATERNION, actor.turn.as_quat()),
        **_precise(GAZE, sight_to(actor.position).inv().apply(actor.gaze)),
        "eyes_open": actor.eyes_open,
        "eyes_visible": int(truth.eyes_visible),
        **_precise(
            ("distance", "span_metres"), np.r_[np.linalg.norm(actor.position), traits.eye_span]
        ),
        "age": round(traits.age),
        "sex": traits.sex,
        "race": traits.race,
        "wears": " ".join(actor.person.wears),
        "hand": int(actor.hand is not None),
        "pose_label": "render",
    }
