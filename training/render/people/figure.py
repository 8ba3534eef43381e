"""A body's clothes, and the only skin that is drawn: head, neck and hands."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from training.render.assets import (
    JACKETS,
    SUITS,
)
from training.render.people import accessories
from training.render.people.body import LIP_VERTEX, Body, Traits
from training.render.people.mesh import (
    Material,
    Part,
    Surface,
    make_part,
    ramp,
    tube,
    unit,
)

# A bust ends this many eye spans below the eyes.
_BUST = 6.5


def skin_and_clothes(
    body: Body,
    traits: Traits,
    hair_colour: np.ndarray,
    wears: Sequence[str],
    bust: bool,
    random: np.random.Generator,
) -> list[Part]:
    get, suit = body.assets.get, str(random.choice(SUITS, p=[0.1, 0.4, 0.2, 0.15, 0.15]))
    if traits.age < 18 and not bust:
        suit = str(random.choice(JACKETS))
    stage = "young" if traits.age < 38 else "middleage" if traits.age < 60 else "old"
    sex = traits.sex if traits.age > 15 else "female"
    skin = Material(f"{stage}_{traits.race}_{sex}", gloss=random.uniform(0.03, 0.3), infrared=0.78)
    lightness = random.uniform(0.8, 1.35 if traits.race == "african" else 1.05)
    tone = lightness * random.normal(1, 0.02, 3)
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
    if not bust:
        # One fabric from collar to ankle would not read as clothes, least of all in infrared.
        fabric = Material(suit, infrared=0.45, infrared_pattern=0.7)
        colour = random.uniform(0.6, 1.8) * random.uniform(0.7, 1.3, 3)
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
