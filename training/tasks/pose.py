"""Training LwPosr: batches, losses and validation."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros import HeadPoseError
from training.angles import angle_errors, angles_from_turns, turns_from_6d, turns_from_angles
from training.models.lwposr import TYPICAL_LOG_DEVIATION, Prediction
from training.packs.degrade import degrade_crops, turn_away
from training.packs.face_or_not import FaceOrNot
from training.packs.lottery import Lottery
from training.packs.pack import Pack
from training.packs.patches import Faces
from training.packs.warp import full_warp, hair_warp, plain_warp
from training.runtime import BORDERS
from training.settings import Settings
from training.tasks.task import Inputs, mixed_precision


class Mix(NamedTuple):
    """The shares of a batch that have no pose."""

    unposed: float
    backgrounds: float
    averted: float


MIXES = {
    "pose": Mix(unposed=1 / 16, backgrounds=1 / 8, averted=1 / 40),
    # Its poses are all rendered, so it needs many real heads, or "rendered" would mean "a head".
    "head": Mix(unposed=1 / 7, backgrounds=1 / 5, averted=0.0),
}
MISPLACED_SHARE = 1 / 40
# An inverted face would be read as an upright one, so it is learned as none.
INVERTED_SHARE = 1 / 50
# The degrees around a scene's `facing` that may be true. Its teacher errs towards the back.
FACING_SLACK = (-55.0, 25.0)
# The teacher's error about each camera axis, in its own stated deviations, as measured against
# 300W-LP's labels. Roll is much the easiest.
TEACHER_ERROR = (0.77, 0.7, 0.35)


class Batch(NamedTuple):
    """The crops with a pose come first, and only they have `turns`, `eyes` and their deviation.

    Next come the faces with no pose, and `facing` is theirs, in degrees or NaN.
    """

    crops: Tensor
    is_face: Tensor
    turns: Tensor
    eyes: Tensor
    label_deviation: Tensor
    facing: Tensor


def predicted_turns(prediction: Prediction) -> Tensor:
    if prediction.rotation.shape[1] == 3:
        return turns_from_angles(prediction.rotation)
    return turns_from_6d(prediction.rotation)


def class_targets(turns: Tensor) -> Tensor:
    """The contract's cuts of yaw, softened by about the labels' own error."""
    yaw = torch.atan2(-turns[:, 0, 2], turns[:, 2, 2])
    below = torch.sigmoid((turns.new_tensor(BORDERS) - yaw[:, None]) / math.radians(1.5))
    return functional.pad(functional.pad(below, (1, 0)), (0, 1), value=1.0).diff(dim=1)


class PoseTask:
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        self.settings, self.device = settings, inputs.device
        pose, framing, recipe = settings.pose, settings.framing, settings.recipe
        self._mix = MIXES[settings.task]
        packs = [Pack(path) for path in inputs.data]
        posed = [pack for pack in packs if pack.has_poses]
        shape = pose.channels, pose.input_size
        self.faces, self.held_out = (
            Faces(
                posed,
                split,
                inputs.scratch,
                shape,
                framing,
                by_eyes=pose.tracking,
                workers=inputs.workers,
            )
            for split in ("train", "val")
        )
        if not self.faces:
            raise HeadPoseError("No training rows have yaw, pitch and roll. Add a face pack.")
        for faces in (self.faces, self.held_out):
            faces.correct_teacher(recipe.teacher_yaw_gain, recipe.teacher_pitch_offset)
        self._lottery = Lottery(self.faces.rarity(recipe.rarity))
        scenes = [pack for pack in packs if pack.is_scenes and pose.tracking]
        self.unposed = FaceOrNot(
            scenes,
            inputs.scratch,
            shape,
            framing,
            detector=inputs.detector,
            judge=inputs.judge,
            whole_heads=settings.task == "head",
            workers=inputs.workers,
        )

    def __len__(self) -> int:
        return len(self.faces)

    def _batch(self, random: np.random.Generator) -> Batch:
        pose, recipe = self.settings.pose, self.settings.recipe
        count, full = recipe.batch_size, recipe.augmentation == "full"
        unposed = round(count * self._mix.unposed) if self.unposed.faces else 0
        backgrounds = round(count * self._mix.backgrounds) if self.unposed.others else 0
        share = MISPLACED_SHARE if backgrounds else self._mix.backgrounds
        misplaced = round(count * share) if pose.tracking and full else 0
        averted = round(count * self._mix.averted) if pose.tracking and full else 0
        inverted = round(count * INVERTED_SHARE) if pose.tracking and full else 0
        # In order: faces with a pose, faces with none, backgrounds, inverted faces, averted heads
        # and misplaced crops.
        faces = count - unposed - backgrounds - inverted - averted - misplaced
        drawn = self._lottery.draw(random, count)
        patches, places = self.faces.take(drawn)
        facing = []
        if unposed + backgrounds:
            pools = (self.unposed.faces, unposed), (self.unposed.others, backgrounds)
            others = [pool[random.integers(len(pool))] for pool, size in pools for _ in range(size)]
            rows = slice(faces, faces + len(others))
            patches[rows], places[rows] = self.unposed.take(np.array(others))
            facing = [self.unposed.facing[index] for index in others[:unposed]]
        warp, edges = (
            full_warp(count, misplaced, self.device) if full else plain_warp(count, 1, self.device)
        )
        patches, places = patches.to(self.device), places.to(self.device)
        crops = warp.crops(patches, places, pose.input_size, edges)
        turns = warp.turns(self.faces.turns[drawn].to(self.device))
        eyes = warp.eyes(self.faces.eyes[drawn].to(self.device))
        if averted:
            rows = slice(count - misplaced - averted, count - misplaced)
            warp, edges = hair_warp(averted, self.device)
            hair = warp.crops(patches[rows], places[rows], pose.input_size // 2, edges)
            crops[rows] = turn_away(crops[rows], turns[rows], eyes[rows], hair)
        if full:
            crops = degrade_crops(crops, turns, eyes)
        rows = slice(faces + unposed + backgrounds, count - misplaced - averted)
        crops[rows] = crops[rows].flip(-2)
        deviation = self.faces.label_deviation[drawn[:faces]].to(self.device)
        is_face = (torch.arange(count, device=self.device) < faces + unposed).float()
        return Batch(
            crops, is_face, turns[:faces], eyes[:faces], deviation, crops.new_tensor(facing)
        )

    def losses(self, model: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        crops, is_face, turns, eyes, label_deviation, facing = self._batch(random)
        with mixed_precision(self.device):
            prediction = model(crops.contiguous(memory_format=torch.channels_last))

        faces = len(turns)
        estimates, unposed, _ = predicted_turns(prediction).tensor_split(
            [faces, faces + len(facing)]
        )
        losses = self._rotation_losses(prediction.rotation[:faces], estimates, turns)
        if self.settings.task == "head":
            losses["side"] = 0.3 * _side_loss(unposed, facing)
        if tracking := prediction.tracking:
            logits = tracking.face_logit.flatten()
            losses["face"] = 0.3 * functional.binary_cross_entropy_with_logits(logits, is_face)
            eye_point, span = eyes.split([2, 1], dim=1)
            log_zoom = (span * self.settings.framing.spans).log()
            losses["eyes"] = functional.l1_loss(tracking.eye_point[:faces], eye_point) * 2
            losses["span"] = functional.l1_loss(tracking.log_zoom[:faces], log_zoom) * 0.5
            losses["deviation"] = 0.02 * _deviation_loss(
                tracking.log_deviation[:faces], estimates.detach() @ turns.mT, label_deviation
            )
        if prediction.class_logits is not None:
            logits = prediction.class_logits[:faces]
            losses["class"] = 0.06 * functional.cross_entropy(logits, class_targets(turns))
        return losses

    def _rotation_losses(self, raw: Tensor, estimates: Tensor, turns: Tensor) -> dict[str, Tensor]:
        if self.settings.pose.rotation == "6d":
            # The 6D outputs' length is free; holding it near one keeps their direction steady.
            columns = torch.cat([turns[:, :, 2], turns[:, :, 1]], dim=1)
            return {
                "rotation": ((estimates - turns).square().sum(dim=(1, 2)) + 1e-5).sqrt().mean(),
                "columns": 0.1 * functional.mse_loss(raw, columns),
            }
        angles = raw.new_tensor(angles_from_turns(turns.cpu().numpy()))
        losses = {"rotation": functional.l1_loss(raw, angles)}
        if self.settings.recipe.orthogonality:
            residue = estimates @ turns.mT - torch.eye(3, device=self.device)
            losses["orthogonality"] = self.settings.recipe.orthogonality * residue.square().mean()
        return losses

    def validate(self, model: nn.Module) -> dict[str, float]:
        if not self.held_out:
            return {}
        batches = self.held_out.undisturbed(self.device)
        turns = torch.cat([predicted_turns(model(crops)) for crops in batches]).cpu()
        errors = angle_errors(angles_from_turns(turns.numpy()), self.held_out.angles.numpy())
        cosine = ((turns * self.held_out.turns).sum(dim=(1, 2)) - 1) / 2
        geodesic = cosine.clamp(-1, 1).acos().rad2deg()
        return {"val_mae": float(errors.mean()), "val_geodesic": float(geodesic.mean())}


def _side_loss(turns: Tensor, facing: Tensor) -> Tensor:
    """How far real heads are read outside the rough side that their labels give."""
    known = ~facing.isnan()
    back = turns[known, :, 2]
    read = torch.atan2((back[:, :2].square().sum(dim=1) + 1e-6).sqrt(), back[:, 2])
    least, most = ((facing[known] + slack).deg2rad() for slack in FACING_SLACK)
    return ((least - read).relu() + (read - most).relu()).sum() / max(len(facing), 1)


def _deviation_loss(log_deviation: Tensor, residues: Tensor, label_deviation: Tensor) -> Tensor:
    """Gaussian likelihood of the error about each camera axis.

    Labels made by a model are themselves off by its stated deviation, and the truth is what the
    published covariance must cover.
    """
    skew = (residues - residues.mT) / 2
    errors = torch.stack([skew[:, 2, 1], skew[:, 0, 2], skew[:, 1, 0]], dim=1)
    squared = (
        errors.square() + (label_deviation[:, None] * errors.new_tensor(TEACHER_ERROR)).square()
    )
    log_deviation = log_deviation.clamp(min=-6)
    scaled = (squared * (-2 * log_deviation).exp()).clamp(max=50)
    return (log_deviation - TYPICAL_LOG_DEVIATION + scaled / 2).mean()
