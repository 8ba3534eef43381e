"""A seeded person: a body, dressed and made into parts that can be drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros import HeadPoseError
from training.render import accessories
from training.render.assets import (
    BROWS,
    FEDORA,
    LASHES,
    LONG_HAIR,
    SHORT_HAIR,
    SUITS,
    TEETH,
    Assets,
)
from training.render.body import LIP_VERTEX, Body, Traits, random_traits
from training.render.mesh import (
    Material,
    Part,
    Surface,
    directions,
    joined,
    make_part,
    ramp,
    sheet,
    tube,
    unit,
)
from training.render.textures import random_hair_colour, random_iris_colour

# A person wears at most one thing from each group, with these chances.
WARDROBE = (
    {"glasses": 0.18, "sunglasses": 0.08},
    {"mask": 0.12},
    {"cap": 0.1, "beanie": 0.05, "fedora": 0.03, "scarf": 0.05},
)
WEARABLE = tuple(name for group in WARDROBE for name in group)
# A bust ends this many eye spans below the eyes.
_BUST = 6.5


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
        *_skin_and_clothes(body, traits, hair_colour, wears, bust, random),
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


def _skin_and_clothes(
    body: Body,
    traits: Traits,
    hair_colour: np.ndarray,
    wears: Sequence[str],
    bust: bool,
    random: np.random.Generator,
) -> list[Part]:
    get, suit = body.assets.get, str(random.choice(SUITS, p=[0.1, 0.4, 0.2, 0.15, 0.15]))
    stage = "young" if traits.age < 38 else "middleage" if traits.age < 60 else "old"
    sex = traits.sex if traits.age > 15 else "female"
    skin = Material(f"{stage}_{traits.race}_{sex}", gloss=random.uniform(0.03, 0.3), infrared=0.78)
    tone = random.uniform(0.8, 1.35 if traits.race == "african" else 1.05)
    tone = tone * random.normal(1, 0.02, 3)
    whole, trunk = body.surface("body", lower_arms=True), 1 - get("body", "head")
    x, y, _ = body.rest.T
    uncovered = np.ones(len(trunk), bool)
    uncovered[get(suit, "hides")] = False
    is_hand, is_head = get("body", "hand") > 0.3, trunk < 0.97
    # A vest fills the collar, so that no chest shows.
    is_vest = uncovered & ~is_head & ~is_hand & (y > 4)
    head = make_part(
        "head",
        skin,
        whole.where(is_head),
        colour=tone * _stubble(body, traits, hair_colour, random),
        shade=_shade(body, wears, random),
        lid=body.lid,
        trunk=trunk,
    )
    vest, vest_colour = accessories.cloth(random, patterned=0)
    fabric, colour = accessories.cloth(random, patterned=0.5)
    if random.random() < 0.5:
        fabric, colour = Material(suit), random.uniform(0.5, 1.4) * random.uniform(0.8, 1.2, 3)
    clothes = body.surface(suit, lower_arms=True)
    if bust:
        clothes = clothes.where(clothes.vertices[:, 1] > -_BUST)
    hand = _raised_hand(body, body.surface("body").where(is_hand & (x < 0)))
    sleeve = tube(np.array([[0, -0.75, 0], [0, -2, 0], [0, -6, -0.5]]), [0.52, 0.65, 0.8], 10)
    parts = [
        make_part("raised hand", skin, hand, colour=tone),
        make_part("raised sleeve", vest, sleeve, colour=vest_colour),
        make_part("suit", fabric, clothes, colour=colour, trunk=1 - get(suit, "head")),
        head,
        make_part("vest", vest, whole.where(is_vest), colour=vest_colour, trunk=trunk),
    ]
    if not bust:
        parts.append(make_part("hands", skin, whole.where(is_hand), colour=tone, trunk=1.0))
    return parts


def _raised_hand(body: Body, hand: Surface) -> Surface:
    """The right hand with its palm at the origin, its fingers along y and its back towards z."""
    wrist, index, little = map(body.joint, ("wrist.R", "finger2-1.R", "finger5-1.R"))
    along = unit((index + little) / 2 - wrist)
    back = unit(np.cross(along, index - little))
    axes = np.column_stack([np.cross(along, back), along, back])
    vertices = (hand.vertices - wrist) @ axes - [0, 0.9, 0]
    return Surface(vertices, hand.corners, hand.uvs, hand.triangles)


def _stubble(
    body: Body, traits: Traits, hair_colour: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """A factor on the skin's colour."""
    if traits.sex == "female" or traits.age < 18 or random.random() < 0.5:
        return np.ones(3)
    x, y, z = (body.rest - body.rest[LIP_VERTEX]).T
    below_cheeks = ramp(y - 0.55 * np.maximum(np.abs(x) - 0.2, 0), 0.2, 0.1)
    off_lips = ramp(np.hypot(x / 0.27, (y + 0.02) / 0.09), 0.9, 1.2)
    beard = below_cheeks * off_lips * ramp(z, -1.1, -0.9) * ramp(y, -0.7, -0.5)
    beard = beard * random.uniform(0.25, 0.95) * random.uniform(0.8, 1, len(beard))
    return 1 + beard[:, None] * (hair_colour - 1)


def _shade(body: Body, wears: Sequence[str], random: np.random.Generator) -> np.ndarray:
    """Stands in for cast shadows: in the eye sockets, the mouth, under the jaw and a brim."""
    x, y, z = body.vertices.T
    sockets = ramp(np.hypot((np.abs(x) - 0.45) / 0.45, (y - 0.05) / 0.3), 1.2, 0.3) * (z > -0.6)
    shade = 1 - random.uniform(0.1, 0.6) * sockets
    across, up, ahead = (body.rest - body.rest[LIP_VERTEX]).T
    in_mouth = (np.hypot(across / 0.3, up / 0.25) < 1) & (ahead > -0.8)
    shade *= 1 - 0.9 * in_mouth * ramp(ahead + 2.2 * across**2, -0.08, -0.16)
    neck = ramp(up + 0.45 * np.minimum(ahead + 0.4, 0), -0.35, -0.55)
    shade *= 1 - random.uniform(0.1, 0.6) * neck
    if "cap" in wears or "fedora" in wears:
        shade *= 1 - random.uniform(0.2, 0.75) * ramp(y, -0.5, 0.2)
    return shade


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
