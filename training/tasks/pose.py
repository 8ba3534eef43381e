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

UNPOSED_SHARE = 1 / 16
BACKGROUND_SHARE = 1 / 8
AVERTED_SHARE = MISPLACED_SHARE = 1 / 40
# The teacher's error about each camera axis, in its own stated deviations, as measured against
# 300W-LP's labels. Roll is much the easiest.
TEACHER_ERROR = (0.77, 0.7, 0.35)


class Batch(NamedTuple):
    """The crops with a pose come first, and only they have the last three."""

    crops: Tensor
    is_face: Tensor
    turns: Tensor
    eyes: Tensor
    label_deviation: Tensor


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
        packs = [Pack(path) for path in inputs.data]
        posed = [pack for pack in packs if pack.has_poses]
        shape = pose.channels, pose.input_size
        self.faces, self.held_out = (
            Faces(posed, split, inputs.scratch, shape, framing, by_eyes=pose.tracking)
            for split in ("train", "val")
        )
        if not self.faces:
            raise HeadPoseError("No training rows have yaw, pitch and roll. Add a face pack.")
        for faces in (self.faces, self.held_out):
            faces.correct_teacher(recipe.teacher_yaw_gain, recipe.teacher_pitch_offset)
        self._lottery = Lottery(self.faces.rarity(recipe.rarity))
        scenes = [pack for pack in packs if pack.is_scenes and pose.tracking]
        self.unposed = FaceOrNot(
            scenes, inputs.scratch, shape, framing, detector=inputs.detector, judge=inputs.judge
        )

    def __len__(self) -> int:
        return len(self.faces)

    def _batch(self, random: np.random.Generator) -> Batch:
        pose, recipe = self.settings.pose, self.settings.recipe
        count, full = recipe.batch_size, recipe.augmentation == "full"
        unposed = round(count * UNPOSED_SHARE) if self.unposed.faces else 0
        backgrounds = round(count * BACKGROUND_SHARE) if self.unposed.others else 0
        share = MISPLACED_SHARE if backgrounds else BACKGROUND_SHARE
        misplaced = round(count * share) if pose.tracking and full else 0
        averted = round(count * AVERTED_SHARE) if pose.tracking and full else 0
        # In order: faces with a pose, faces with none, backgrounds, averted heads, misplaced crops.
        faces = count - unposed - backgrounds - averted - misplaced
        drawn = self._lottery.draw(random, count)
        patches, places = self.faces.take(drawn)
        if unposed + backgrounds:
            pools = (self.unposed.faces, unposed), (self.unposed.others, backgrounds)
            others = [pool[random.integers(len(pool))] for pool, size in pools for _ in range(size)]
            rows = slice(faces, faces + len(others))
            patches[rows], places[rows] = self.unposed.take(np.array(others))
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
        deviation = self.faces.label_deviation[drawn[:faces]].to(self.device)
        is_face = (torch.arange(count, device=self.device) < faces + unposed).float()
        return Batch(crops, is_face, turns[:faces], eyes[:faces], deviation)

    def losses(self, model: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        crops, is_face, turns, eyes, label_deviation = self._batch(random)
        with mixed_precision(self.device):
            prediction = model(crops.contiguous(memory_format=torch.channels_last))

        faces = len(turns)
        estimates = predicted_turns(prediction)[:faces]
        losses = self._rotation_losses(prediction.rotation[:faces], estimates, turns)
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
