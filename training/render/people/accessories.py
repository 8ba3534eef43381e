"""Glasses, masks and headwear, modelled to fit a body."""

from __future__ import annotations

import numpy as np

from training.render.people.body import CHIN_VERTEX, Body
from training.render.people.mesh import (
    Material,
    Part,
    Wrap,
    directions,
    joined,
    make_part,
    ramp,
    sheet,
    tube,
)
from training.render.textures import random_colour, random_fabric

# Caps end at this height above the eyes in front, and fall by this much for each span behind.
_CAP_FRONT, _CAP_SLOPE = 0.62, 0.2


def cloth(random: np.random.Generator, patterned: float) -> tuple[Material, np.ndarray]:
    """A material and its colour. `patterned` is the chance of a pattern."""
    infrared = random.uniform(0.25, 0.9)
    if random.random() < patterned:
        return Material(random_fabric(random), infrared=infrared), np.ones(3)
    return Material(infrared=infrared), random_colour(random)


def glasses(body: Body, random: np.random.Generator, dark: bool) -> list[Part]:
    x, y, z = body.head.T
    front = z[(np.abs(y) < 0.25) & (np.abs(x) > 0.1)].max() + random.uniform(0.06, 0.14)
    temple = np.abs(x[(np.abs(y - 0.15) < 0.15) & (z > -1.1)]).max() + 0.04
    width = random.uniform(0.37, 0.44) + (0.02 if dark else 0)
    height = random.uniform(0.3, 0.4) if dark else random.uniform(0.22, 0.36)
    squareness, thickness = random.uniform(0.45, 1), random.uniform(0.012, 0.05)
    angles = np.linspace(0, 2 * np.pi, 21)
    across, up = (np.sign(w) * np.abs(w) ** squareness for w in (np.cos(angles), np.sin(angles)))
    rim_x = 0.55 + width * across + 0.05 * np.minimum(up, 0) * np.minimum(across, 0)
    rim_y = height * up - random.uniform(0.02, 0.1)
    rim = np.column_stack([rim_x, rim_y, front - 0.14 * rim_x**2 + 0.1 * rim_y])
    outer, inner = rim[1], rim[9]
    arm = np.array(
        [outer, [temple, 0.08, front - 0.4], [temple + 0.03, 0.05, -1.3], [temple, -0.2, -1.65]]
    )
    bridge = np.array([inner, [0, inner[1] + 0.04, front + 0.03]])
    frames, lenses = [], []
    for mirror in (np.array([1, 1, 1]), np.array([-1, 1, 1])):
        frames += [tube(path * mirror, thickness) for path in (rim, arm, bridge)]
        middle = rim.mean(axis=0) + np.array([0, 0, 0.05])
        lenses.append(sheet(np.stack([rim, (rim + middle) / 2, rim * 0 + middle]) * mirror))
    if dark:
        glass = Material(gloss=0.8, opacity=random.uniform(0.93, 1), infrared=0.06)
        tint = np.full(3, random.uniform(0.02, 0.15))
    else:
        glass = Material(gloss=0.8, opacity=random.uniform(0.03, 0.16), kind="veil")
        tint = np.full(3, 0.8)
    colour = random_colour(random) * random.choice([0.15, 0.3, 1])
    return [
        make_part("frames", Material(gloss=0.5, infrared=0.2), joined(frames), colour=colour),
        make_part("lenses", glass, joined(lenses), colour=tint),
    ]


def mask(body: Body, random: np.random.Generator) -> list[Part]:
    _, y, z = body.head.T
    chin = body.vertices[CHIN_VERTEX, 1]
    wrap = Wrap(body.head[(y < -0.1) & (z > -1.25)], centre=np.array([0, chin / 2, -0.85]))
    azimuth = np.linspace(-78, 78, 19)
    aside = np.abs(azimuth) / 78
    # One mask in ten has slipped below the nose.
    nose = random.uniform(27, 35) if random.random() < 0.9 else 4
    top = nose - (nose - 14) * aside**0.9
    down = np.linspace(0, 1, 16)[:, None]
    elevation = top + (-62 + 26 * aside**2 - top) * down
    pleats = random.uniform(0, 0.035) * (np.arange(16) % 3 == 1)[:, None]
    bulge = random.uniform(0, 0.14) * np.sin(np.pi * down) * (1 - aside**2)
    points = wrap.at(directions(azimuth, elevation), 0.04 + pleats + bulge)
    ear = np.abs(body.head[(np.abs(y + 0.1) < 0.2) & (z > -1.2), 0]).max() + 0.03
    straps = [
        tube(np.array([points[row, column], [side * ear, height, -1.35]]), 0.02)
        for column, side in ((0, -1), (-1, 1))
        for row, height in ((0, 0.0), (-1, -0.75))
    ]
    material, colour = cloth(random, patterned=0.4)
    if material.texture == "plain" and random.random() < 0.6:
        colour = random.choice([[0.92, 0.8, 0.6], [0.92, 0.92, 0.92], [0.1, 0.1, 0.1]])
    return [
        make_part("mask", material, sheet(points), colour=colour),
        make_part("straps", Material(), joined(straps), colour=colour * 0.9),
    ]


def above_cap_edge(points: np.ndarray) -> np.ndarray:
    _, y, z = points.T
    return y - (_CAP_FRONT + _CAP_SLOPE * z)


def cap(body: Body, random: np.random.Generator, peaked: bool) -> list[Part]:
    """A peaked cap, now and then worn backwards, or a woollen hat."""
    centre = np.array([0, _CAP_FRONT - 1.3 * _CAP_SLOPE, -1.3])
    wrap = Wrap(body.head[above_cap_edge(body.head) > -0.3], centre)
    backwards = 180 if random.random() < 0.15 else 0
    azimuth = np.linspace(-180, 180, 31) + backwards
    edge = np.degrees(np.arctan(_CAP_SLOPE * np.cos(np.radians(azimuth))))
    up = np.linspace(0, 1, 8)[:, None]
    gap = 0.13 + random.uniform(0.02, 0.15 if peaked else 0.5) * up
    crown = wrap.at(directions(azimuth, edge + (90 - edge) * up), gap)
    surfaces = [sheet(crown)]
    if peaked:
        root = crown[0, 10:21]
        length = random.uniform(0.8, 1.2) * np.sin(np.linspace(0, np.pi, len(root))) ** 0.5
        ahead = directions(np.array(backwards), random.uniform(-18, 8, ()))
        surfaces.append(sheet(np.stack([root + length[:, None] * ahead, root])))
    material, colour = cloth(random, patterned=0.35)
    return [make_part("cap", material, joined(surfaces), colour=colour)]


def scarf(body: Body, random: np.random.Generator) -> list[Part]:
    """A headscarf or a hood: everything but the face."""
    chin = body.vertices[CHIN_VERTEX, 1]
    collar = directions(np.arange(0, 360, 30), np.array(0)) * 1.45 + [0, chin - 1.0, -1.55]
    wrap = Wrap(np.concatenate([body.head[::3], collar]), centre=np.array([0, -0.4, -1.2]))
    around = np.linspace(0, 2 * np.pi, 29)
    opening = np.radians(random.uniform(42, 52) + 9 * np.maximum(-np.sin(around), 0))
    polar = opening + (np.pi - opening) * np.linspace(0, 1, 14)[:, None]
    rays = [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)]
    folds = random.uniform(0, 0.07, (len(polar), 1))
    surface = sheet(wrap.at(np.stack(rays, axis=-1), random.uniform(0.06, 0.25) + folds))
    material, colour = cloth(random, patterned=0.4)
    trunk = ramp(surface.vertices[:, 1], chin, chin - 1.0)
    return [make_part("scarf", material, surface, colour=colour, trunk=trunk)]
