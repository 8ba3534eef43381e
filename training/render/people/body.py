"""A seeded body: its shape, expression and landmarks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from training.render.assets import EYEBALLS, FACE_SHAPES, RACES, Assets
from training.render.people.mesh import Surface

# The eye point is this many eyeball radii ahead of the eyeballs' centres.
EYE_POINT_AHEAD = 0.7
CHIN_VERTEX, LIP_VERTEX = 5296, 468
# MakeHuman's stages of life, in years.
_STAGES = {"baby": 1, "child": 11, "young": 25, "old": 90}
_MOUTHS = ("compression", "depression", "eversion", "parling", "pursing", "retraction")
_ARM_DROP = np.radians(33)


@dataclass(frozen=True)
class Traits:
    age: float
    sex: str
    # Shares of RACES.
    ancestry: tuple[float, ...]
    # In metres.
    eye_span: float

    @property
    def race(self) -> str:
        return RACES[int(np.argmax(self.ancestry))]


def random_traits(random: np.random.Generator, age: float | None = None) -> Traits:
    drawn = random.uniform(3, 16) if random.random() < 0.18 else random.triangular(16, 25, 88)
    age = drawn if age is None else age
    sex = str(random.choice(["female", "male"]))
    adult_span = random.normal(0.064 if sex == "male" else 0.062, 0.003)
    return Traits(
        age=age,
        sex=sex,
        ancestry=tuple(random.dirichlet([0.3] * len(RACES))),
        eye_span=float(adult_span * np.interp(age, [3, 10, 18], [0.76, 0.9, 1.0])),
    )


class Body:
    """Lengths are eye spans from the eye point, except in `rest`, which is the assets' own mesh."""

    def __init__(self, assets: Assets, traits: Traits, random: np.random.Generator) -> None:
        self.assets, self.rest = assets, assets.get("body", "vertices")
        neutral = assets.shaped(self.rest, _build(traits, random) | _features(assets, random))
        self._shaped = assets.shaped(neutral, _expression(traits, random))
        left, right = (neutral[assets.get("body", eye)].mean(axis=0) for eye in ("eye.L", "eye.R"))
        self._span = float(np.linalg.norm(left - right))
        eyeballs = assets.carried(EYEBALLS, neutral)
        radius = np.linalg.norm(eyeballs[eyeballs[:, 0] > 0] - left, axis=1).mean()
        self.eye_radius = float(radius / self._span)
        self._origin = (left + right) / 2 + np.array([0, 0, EYE_POINT_AHEAD * radius], np.float32)
        self.vertices = (self._shaped - self._origin) / self._span
        self.lid = self._closing(traits)
        self.is_skin = np.zeros(len(self.rest), bool)
        self.is_skin[assets.get("body", "corners")] = True
        self.head = self.vertices[self.is_skin & (assets.get("body", "head") > 0.9)]

    def joint(self, name: str) -> np.ndarray:
        return self.vertices[self.assets.get("body", name)].mean(axis=0)

    def surface(self, item: str, lower_arms: bool = False) -> Surface:
        """The body's own surface, or that of an item fitted to it."""
        get = self.assets.get
        vertices = self.vertices
        if item != "body":
            # Offsets are for the unshaped mesh, so they grow with the head.
            rest_span = 2 * self.rest[get("body", "eye.L"), 0].mean()
            vertices = self.assets.carried(item, vertices) + get(item, "offsets") / rest_span
        if lower_arms:
            vertices = self._arms_lowered(vertices, get(item, "arm"))
        return Surface(vertices, get(item, "corners"), get(item, "uvs"), get(item, "triangles"))

    def _arms_lowered(self, vertices: np.ndarray, following: np.ndarray) -> np.ndarray:
        x, y, z = vertices.T
        shoulder_x, shoulder_y, _ = self.joint("upperarm01.L")
        out, up = np.abs(x) - shoulder_x, y - shoulder_y
        cos, sin = np.cos(following * _ARM_DROP), np.sin(following * _ARM_DROP)
        lowered_x = np.sign(x) * (shoulder_x + cos * out + sin * up)
        return np.column_stack([lowered_x, shoulder_y + cos * up - sin * out, z])

    def _closing(self, traits: Traits) -> np.ndarray:
        """The move that just shuts these eyes, however wide they are."""
        units = {
            f"expression/units/{traits.race}/eye-{side}-closure": 1.0 for side in ("left", "right")
        }
        move = self.assets.shaped(np.zeros_like(self.rest), units) / self._span
        upper, lower = _lid_edges(self.assets)
        gap = self.vertices[upper, 1] - self.vertices[lower, 1]
        return move * float(1.1 * gap / (move[lower, 1] - move[upper, 1]))


@cache
def _lid_edges(assets: Assets) -> tuple[int, int]:
    """A vertex on the middle of the left upper lid's edge, and the one that it shuts against."""
    rest = assets.get("body", "vertices")
    shut = assets.shaped(rest, {"expression/units/caucasian/eye-left-closure": 1.0})
    skin = np.unique(assets.get("body", "corners"))
    drop = (rest - shut)[skin, 1]
    upper, still = skin[drop.argmax()], skin[drop < 0.1 * drop.max()]
    return int(upper), int(still[np.linalg.norm(shut[still] - shut[upper], axis=1).argmin()])


def _build(traits: Traits, random: np.random.Generator) -> dict[str, float]:
    maleness = abs((traits.sex == "male") - random.uniform(0, 0.25))
    heaviness = float(np.clip(random.normal(0.1, 0.4), -1, 1))
    girth = "maxweight" if heaviness > 0 else "minweight"
    weights = {}
    for stage, alone in zip(_STAGES, np.eye(len(_STAGES))):
        of_stage = float(np.interp(traits.age, list(_STAGES.values()), alone))
        for sex, of_sex in (("male", maleness), ("female", 1 - maleness)):
            share = of_stage * of_sex
            universal = f"macrodetails/universal-{sex}-{stage}-averagemuscle-{girth}"
            weights[universal] = share * abs(heaviness)
            for race, of_race in zip(RACES, traits.ancestry):
                weights[f"macrodetails/{race}-{sex}-{stage}"] = share * of_race
    return weights


@cache
def _feature_groups(assets: Assets) -> list[list[str]]:
    """Shapes of the face, with left and right together."""
    groups: dict[str, list[str]] = {}
    for shape in assets.shapes:
        # These would turn or shift the face against its labels, or push lids into eyeballs.
        misleading = re.search(r"head-(trans|angle)|(nose|mouth)-trans-(in|out)|eye-push", shape)
        if shape.partition("/")[0] in FACE_SHAPES and not misleading:
            groups.setdefault(re.sub("/[lr]-", "/", shape), []).append(shape)
    return list(groups.values())


def _features(assets: Assets, random: np.random.Generator) -> dict[str, float]:
    groups = _feature_groups(assets)
    weights: dict[str, float] = {}
    for index in random.choice(len(groups), 40, replace=False):
        weights |= dict.fromkeys(groups[index], random.uniform(0.1, 0.6))
    return weights


def _expression(traits: Traits, random: np.random.Generator) -> dict[str, float]:
    units = {f"mouth-{random.choice(_MOUTHS)}": random.uniform(0, 0.5)}
    if random.random() < 0.4:
        units["mouth-corner-puller"] = random.uniform(0.2, 1)
        units["mouth-upward-retraction"] = random.uniform(0, 0.6)
    if random.random() < 0.3:
        units["mouth-open"] = random.uniform(0.05, 0.8) ** 2
    brows, amount = random.choice(["up", "down", "inner-up"]), random.uniform(0, 0.8) ** 2
    squint = random.uniform(0, 0.6) ** 2
    for side in ("left", "right"):
        units[f"eyebrows-{side}-{brows}"] = amount
        units[f"eye-{side}-slit"] = squint
    return {f"expression/units/{traits.race}/{name}": weight for name, weight in units.items()}
