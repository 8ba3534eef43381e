"""Training the eye network: batches, losses and validation."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros import HeadPoseError
from training.packs import degrade
from training.packs.lottery import Lottery
from training.packs.pack import Pack
from training.packs.patches import Faces
from training.packs.warp import strip_warp
from training.settings import Settings
from training.tasks.task import Inputs, mixed_precision

# The shares of a batch. Real shut and hidden eyes are few, and are what renders are least like.
MIX = {"rendered": 0.47, "rendered hidden": 0.03, "open": 0.38, "shut": 0.09, "hidden": 0.03}
# Of a batch: how many have one eye covered, and how many have both hidden in each of four ways.
ONE_EYE_SHARE, HIDDEN_SHARE = 0.05, 0.012
# Rendered lids that are this far open look like real, narrow eyes, and count as fully open.
FULLY_OPEN = 0.6
# The pose network's error in the nose's direction, in radians.
NOSE_NOISE = math.radians(3.5)
# Heads that are turned further than this are left out. The runtime does not ask about them.
MOST_FACING = math.radians(78)


class Batch(NamedTuple):
    """Directions are the x and y of a unit vector. Labels are NaN where nothing is known."""

    strips: Tensor
    nose: Tensor
    gaze: Tensor
    openness: Tensor
    seen: Tensor


class EyeTask:
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        self.settings, self.device = settings, inputs.device
        packs = [pack for pack in map(Pack, inputs.data) if pack.has_poses]
        shape = 1, settings.eyes.input_size
        self.faces, self.held_out = (
            Faces(
                packs,
                split,
                inputs.scratch,
                shape,
                settings.framing,
                by_eyes=True,
                workers=inputs.workers,
            )
            for split in ("train", "val")
        )
        if self.faces.gaze.isnan().all():
            raise HeadPoseError(
                "No training rows have a gaze. Add a pack from `render faces` or `teach-eyes`."
            )
        self._lottery = Lottery(_weights(self.faces))

    def __len__(self) -> int:
        return len(self.faces)

    def _batch(self, faces: Faces, rows: np.ndarray, disturbed: bool) -> Batch:
        size, device = self.settings.eyes.input_size, self.device
        hidden = round(len(rows) * HIDDEN_SHARE) if disturbed else 0
        patches, places = (part.to(device) for part in faces.take(rows))
        warp, edges = strip_warp(faces.turns[rows], float(disturbed), hidden, device)
        crops = warp.crops(patches, places, size, edges, height=size // 2)
        turns = warp.turns(faces.turns[rows].to(device))
        nose, seen = -turns[:, :2, 2], faces.eyes_visible[rows].to(device)
        if disturbed:
            eyes = warp.eyes(faces.eyes[rows].to(device))
            _hide_some(crops, turns, eyes, seen, hidden)
            crops = degrade.degrade_strips(crops, turns, eyes)
            nose = nose + torch.randn_like(nose) * NOSE_NOISE
        openness = (faces.eyes_open[rows].to(device) / FULLY_OPEN).clamp(max=1)
        openness = openness.where(seen != 0, math.nan)
        gaze = warp.directions(faces.gaze[rows].to(device))
        return Batch(
            strips=crops.contiguous(memory_format=torch.channels_last),
            nose=nose,
            gaze=gaze.where(openness[:, None] > 0.9, math.nan),
            openness=openness,
            seen=seen,
        )

    def losses(self, model: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        rows = self._lottery.draw(random, self.settings.recipe.batch_size)
        batch = self._batch(self.faces, rows, disturbed=True)
        with mixed_precision(self.device):
            prediction = model(batch.strips)
        known = ~batch.gaze[:, 0].isnan()
        squared = (prediction.gaze(batch.nose) - batch.gaze.nan_to_num()).square().sum(dim=1)
        log_deviation = prediction.log_deviation[:, 0].clamp(min=-5)
        scaled = (squared.detach() * (-2 * log_deviation).exp()).clamp(max=50)
        return {
            "gaze": 3 * ((squared + 1e-5).sqrt() * known).mean(),
            "deviation": 0.02 * ((2 * log_deviation + scaled / 2) * known).mean(),
            "open": 0.5 * _cross_entropy(prediction.open_logit, batch.openness),
            "seen": 0.4 * _cross_entropy(prediction.seen_logit, batch.seen),
        }

    def validate(self, model: nn.Module) -> dict[str, float]:
        faces = self.held_out
        rows = _usable(faces).nonzero()[:, 0].numpy()
        if not len(rows):
            return {}
        misses: dict[str, list[Tensor]] = {"gaze": [], "lids_wrong": [], "seen_wrong": []}
        for part in np.array_split(rows, len(rows) // 512 + 1):
            batch = self._batch(faces, part, disturbed=False)
            prediction = model(batch.strips)
            misses["gaze"].append((prediction.gaze(batch.nose) - batch.gaze).norm(dim=1).rad2deg())
            misses["lids_wrong"].append(_wrong(prediction.open_logit, batch.openness))
            misses["seen_wrong"].append(_wrong(prediction.seen_logit, batch.seen))
        rendered = faces.rendered[rows]
        figures = {
            f"val_{kind}_{name}": float(torch.cat(parts).cpu()[chosen].nanmean())
            for kind, chosen in (("rendered", rendered), ("real", ~rendered))
            for name, parts in misses.items()
        }
        return {name: value for name, value in figures.items() if not math.isnan(value)}


def _usable(faces: Faces) -> Tensor:
    return faces.turns[:, 2, 2] > math.cos(MOST_FACING)


def _weights(faces: Faces) -> np.ndarray:
    real, shown = ~faces.rendered, faces.eyes_visible != 0
    kinds = {
        "rendered": faces.rendered & shown,
        "rendered hidden": faces.rendered & ~shown,
        "open": real & shown & (faces.eyes_open >= 0.5),
        "shut": real & shown & (faces.eyes_open < 0.5),
        "hidden": real & ~shown,
    }
    weights = torch.zeros(len(faces), dtype=torch.float64)
    for name, members in kinds.items():
        members = members & _usable(faces)
        weights[members] = MIX[name] / max(int(members.sum()), 1)
    return weights.numpy()


def _hide_some(crops: Tensor, turns: Tensor, eyes: Tensor, seen: Tensor, each: int) -> None:
    """In place. The last `each` crops were cut beside the eyes."""
    if not each:
        return
    rows = slice(round(len(crops) * ONE_EYE_SHARE))
    # Of a turned head, the other eye may be out of sight already.
    frontal = turns[rows, 2, 2, None, None, None] > 0.85
    crops[rows] = degrade.cover_one_eye(crops[rows], turns[rows], eyes[rows]).where(
        frontal, crops[rows]
    )
    glasses, covered, blurred = (slice(-(n + 1) * each, -n * each) for n in (1, 2, 3))
    crops[glasses] = degrade.wear_opaque_glasses(crops[glasses], turns[glasses], eyes[glasses])
    crops[covered] = degrade.cover_both_eyes(crops[covered], turns[covered], eyes[covered])
    crops[blurred] = degrade.low_resolution(crops[blurred], 0.06, 0.15)
    seen[-4 * each :] = 0


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    each = functional.binary_cross_entropy_with_logits(
        logits[:, 0], targets.nan_to_num(), reduction="none"
    )
    return (each * ~targets.isnan()).mean()


def _wrong(logits: Tensor, targets: Tensor) -> Tensor:
    return ((logits[:, 0] > 0) != (targets > 0.5)).float().where(~targets.isnan(), math.nan)
