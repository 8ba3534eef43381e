"""Scripts in which one person hides another, and whether both keep their ids."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from headpose_ros import Head

KINDS = ("both walk", "one passes in front", "one stops in front", "one stops behind")


def crossing(seed: int, number: int) -> dict[str, Any]:
    random = np.random.default_rng([seed, 100 + number])
    kind, side = KINDS[number % len(KINDS)], random.choice([-1, 1])
    near = random.uniform(0.8, 1.2)
    far = near + random.uniform(0.3, 0.8)
    # Sideways places are tangents of the angle off the axis, so equal ones are in line.
    meeting, reach = random.uniform(-0.08, 0.08), 0.33 * side
    walk, stop = random.uniform(0.7, 1.3), random.uniform(0.8, 1.8) if "stops" in kind else 0.0
    times = [0.5, 0.5 + walk, 0.5 + walk + stop, 0.5 + 2 * walk + stop]
    height = random.uniform(-0.12, -0.04)

    def person(distance: float, start: float, turns_back: bool = False) -> dict[str, Any]:
        places = [start, 0, 0, start if turns_back else -start]
        yaw, level = random.uniform(-30, 30), height + random.uniform(-0.025, 0.025)
        keys = [
            {
                "time": time,
                "position": [(meeting + place) * distance, level * distance, distance],
                "yaw": yaw + random.uniform(-15, 15),
                "trunk_yaw": yaw,
            }
            for index, (time, place) in enumerate(zip(times, places))
            if stop or index in (0, 3)
        ]
        return {"seed": int(random.integers(1000, 10**9)), "keys": keys}

    turns_back = bool(stop) and random.random() < 0.5
    people = [
        person(near, 0.0 if kind == "one stops behind" else reach, turns_back),
        person(far, 0.0 if "front" in kind else -reach, turns_back),
    ]
    rate = (10, 15, 10, 15, 30)[number % 5]
    return {"seconds": times[-1] + 0.4, "rate": rate, "seed": people[0]["seed"], "people": people}


def ids_survive(frames: list[list[Head]], truths: list[dict]) -> bool | None:
    """Whether each person has one id of their own, to the end. None if one was never found."""
    ids: dict[int, list[int]] = {true["id"]: [] for true in truths[0]["heads"]}
    for heads, truth in zip(frames, truths):
        for head in heads:
            true = min(truth["heads"], key=lambda true: math.dist(true["box"], head.box))
            if math.dist(true["box"], head.box) < true["box"][2] - true["box"][0]:
                ids[true["id"]].append(head.id)
    before = {
        head.id for heads, truth in zip(frames, truths) for head in heads if truth["stamp"] < 0.7
    }
    if len(before) < len(ids):
        return None
    own = [set(found) for found in ids.values()]
    at_end = {head.id for heads in frames[-3:] for head in heads}
    return all(len(one) == 1 for one in own) and len(set.union(*own) & at_end) == len(own)
