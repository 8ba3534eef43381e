"""A seeded person: a body, dressed and made into parts that can be drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros import HeadPoseError
from training.render.assets import (
    BROWS,
    FEDORA,
    LASHES,
    LONG_HAIR,
    SHORT_HAIR,
    TEETH,
    Assets,
)
from training.render.people import accessories
from training.render.people.body import Body, Traits, random_traits
from training.render.people.figure import skin_and_clothes
from training.render.people.mesh import (
    Material,
    Part,
    directions,
    joined,
    make_part,
    ramp,
    sheet,
)
from training.render.textures import random_hair_colour, random_iris_colour

# A person wears at most one thing from each group, with these chances.
WARDROBE = (
    {"glasses": 0.18, "sunglasses": 0.08},
    {"mask": 0.12},
    {"cap": 0.1, "beanie": 0.05, "fedora": 0.03, "scarf": 0.05},
)
WEARABLE = tuple(name for group in WARDROBE for name in group)


@dataclass(frozen=True, eq=False)
class Person:
    """Lengths are in eye spans, as in mesh.py."""

    traits: Traits
    wears: tuple[str, ...]
    parts: list[Part]
    neck: np.ndarray
    # Points of the bare head, from the crown to the chin.
    skull: np.ndarray
    eye_radius: float
    iris: np.ndarray


def make_person(
    assets: Assets,
    seed: Sequence[int],
    *,
    bust: bool = False,
    age: float | None = None,
    wears: Sequence[str] | None = None,
) -> Person:
    """What is not given is drawn from the seed. A `bust` is quicker, and enough for a close-up."""
    random = np.random.default_rng(seed)
    traits = random_traits(random, age)
    drawn = _random_wear(random)
    wears = drawn if wears is None else tuple(wears)
    for name in wears:
        if name not in WEARABLE:
            raise HeadPoseError(f"Nobody can wear '{name}'. Choose from {', '.join(WEARABLE)}.")
    body = Body(assets, traits, random)
    hair_colour = random_hair_colour(random, traits.age)
    parts = [
        *skin_and_clothes(body, traits, hair_colour, wears, bust, random),
        *_face_details(body, hair_colour, random),
        *_hair(body, traits, hair_colour, wears, random),
    ]
    for name in wears:
        parts += _worn(name, body, random)
    return Person(
        traits=traits,
        wears=wears,
        parts=parts,
        neck=body.joint("neck02"),
        skull=body.head[::4],
        eye_radius=body.eye_radius,
        iris=random_iris_colour(random),
    )


def _random_wear(random: np.random.Generator) -> tuple[str, ...]:
    names = [
        str(random.choice([*group, ""], p=[*group.values(), 1 - sum(group.values())]))
        for group in WARDROBE
    ]
    return tuple(name for name in names if name)


def _worn(name: str, body: Body, random: np.random.Generator) -> list[Part]:
    if name in ("glasses", "sunglasses"):
        return accessories.glasses(body, random, dark=name == "sunglasses")
    if name in ("cap", "beanie"):
        return accessories.cap(body, random, peaked=name == "cap")
    if name == "mask":
        return accessories.mask(body, random)
    if name == "scarf":
        return accessories.scarf(body, random)
    felt = Material(f"gray-{FEDORA}")
    return [make_part(name, felt, body.surface(FEDORA), colour=random.uniform(0.15, 0.8))]


def _face_details(body: Body, hair_colour: np.ndarray, random: np.random.Generator) -> list[Part]:
    rays = directions(np.linspace(-100, 100, 13), np.linspace(80, -80, 11)[:, None])
    eyeballs = [sheet(body.joint(eye) + rays * body.eye_radius) for eye in ("eye.L", "eye.R")]
    teeth = body.surface(TEETH)
    front_teeth = teeth.where(teeth.vertices[:, 2] > teeth.vertices[:, 2].max() - 0.2)
    brows, lashes = str(random.choice(BROWS)), str(random.choice(LASHES))
    brow = Material(f"gray-{brows}", opacity=random.uniform(0.8, 1.6), infrared=0.3, kind="veil")
    lash = Material(lashes, opacity=random.uniform(0.5, 1.2), infrared=0.1, kind="veil")
    lash_lid = body.assets.carried(lashes, body.lid)
    return [
        make_part("eyes", Material(kind="eye"), joined(eyeballs), shade=random.uniform(0.4, 0.9)),
        make_part("teeth", Material(TEETH), front_teeth, shade=0.7),
        make_part("brows", brow, body.surface(brows), colour=hair_colour * 0.6),
        make_part("lashes", lash, body.surface(lashes), lid=lash_lid),
    ]


def _hair(
    body: Body,
    traits: Traits,
    colour: np.ndarray,
    wears: Sequence[str],
    random: np.random.Generator,
) -> list[Part]:
    is_male = traits.sex == "male"
    if "scarf" in wears or random.random() < (0.14 if is_male else 0.01):
        return []
    is_long = random.random() < (0.08 if is_male else 0.75)
    style = str(random.choice(LONG_HAIR if is_long else SHORT_HAIR))
    surface = body.surface(style)
    x, y, z = surface.vertices.T
    kept = np.ones(len(x), bool)
    # Several styles hang over an eye, which far fewer real people put up with.
    if random.random() < 0.8:
        kept &= ~((np.abs(x) < 0.95) & (y < 0.5) & (z > -0.5))
    if {"cap", "beanie", "fedora"} & set(wears):
        kept &= accessories.above_cap_edge(surface.vertices) < -0.1
    material = Material(
        f"gray-{style}", gloss=random.uniform(0, 0.15), infrared=0.4, kind="strands"
    )
    trunk = ramp(y, -1.5, -3.5)
    return [make_part("hair", material, surface.where(kept), colour=colour, trunk=trunk)]
