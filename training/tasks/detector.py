"""Training the face detector: batches, targets and losses."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from headpose_ros import HeadPoseError
from training.models.detector import Cells
from training.packs.degrade import degrade_scenes
from training.packs.pack import Pack
from training.packs.scenes import VIEW_SIZE, Place, Portraits, Scenes
from training.settings import Settings
from training.tasks.task import Inputs, mixed_precision

STRIDE = 8
CELLS = VIEW_SIZE // STRIDE
# Faces outside these heights are left to another scale: neither rewarded nor punished.
LEARNED_HEIGHTS = (13.0, 125.0)
# The pose network would read an inverted head as an upright one, so it is better not found.
UPSIDE_DOWN_SHARE = 0.04
MOST_FALSE_HITS = 20000
_CENTRES = np.arange(CELLS) * STRIDE + (STRIDE - 1) / 2


def cell_targets(boxes: np.ndarray) -> np.ndarray:
    """For each cell: its weight as a face, its weight as background, and the box it should give."""
    targets = np.zeros((6, CELLS, CELLS), np.float32)
    targets[1] = 1
    if not len(boxes):
        return targets
    dx, dy = boxes[:, :1] - _CENTRES, boxes[:, 1:2] - _CENTRES
    radii = np.maximum(0.2 * boxes[:, 2:4], 0.78 * STRIDE)
    distance = ((dx / radii[:, :1]) ** 2)[:, None, :] + ((dy / radii[:, 1:]) ** 2)[:, :, None]
    inside = (np.abs(boxes[:, :2] - VIEW_SIZE / 2) < VIEW_SIZE / 2).all(axis=1)
    sized = (boxes[:, 3] > LEARNED_HEIGHTS[0]) & (boxes[:, 3] < LEARNED_HEIGHTS[1])
    learned = inside & sized & (boxes[:, 4] == 0)
    owner, nearest = distance.argmin(axis=0), distance.min(axis=0)
    positive = (nearest < 1) & learned[owner]
    targets[0] = (
        positive / np.sqrt(np.bincount(owner[positive], minlength=len(boxes)).clip(1))[owner]
    )
    targets[1] = np.clip((nearest - 1.5) / 4, 0, 1)
    cells = np.arange(CELLS)
    targets[2], targets[3] = dx[owner, cells] / STRIDE, dy[owner, cells[:, None]] / STRIDE
    targets[4:] = np.log(boxes[:, 2:4] / STRIDE).T[:, owner]
    return targets


def _losses(outputs: Cells, targets: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """Focal and box losses, and how much of the background loss each view caused."""
    weights, true_offset, true_log_size = targets.split([2, 2, 2], dim=1)
    face, background = weights.unbind(1)
    logits = outputs.box_logit.squeeze(1)
    score, total = logits.sigmoid(), face.sum().clamp(min=1)
    missed = face * (1 - score).square() * functional.softplus(-logits)
    false = (background * score.square() * functional.softplus(logits)).sum(dim=(1, 2))
    offsets = (outputs.box_offset - true_offset).abs() / true_log_size.exp()
    box = 2 * offsets.sum(dim=1) + (outputs.box_log_size - true_log_size).abs().sum(dim=1)
    losses = {"missed": missed.sum(), "false": false.sum(), "box": 0.5 * (box * face).sum()}
    return {name: loss / total for name, loss in losses.items()}, false.detach()


def _tensors(views: list[tuple[np.ndarray, np.ndarray]]) -> tuple[Tensor, Tensor]:
    images = torch.from_numpy(np.stack([view for view, _ in views])[:, None])
    return images, torch.from_numpy(np.stack([cell_targets(boxes) for _, boxes in views]))


class Batches(Dataset):
    """Places, views and targets, by seed. Worker processes share its memory of false hits."""

    def __init__(self, scenes: Scenes, portraits: Portraits, size: int) -> None:
        self._scenes, self._portraits, self._size = scenes, portraits, size
        self._false_hits = torch.zeros(MOST_FALSE_HITS, len(Place._fields)).share_memory_()
        self._hits_so_far = torch.zeros((), dtype=torch.int64).share_memory_()

    def remember(self, places: Tensor) -> None:
        rows = (self._hits_so_far + torch.arange(len(places))) % MOST_FALSE_HITS
        self._false_hits[rows] = places
        self._hits_so_far += len(places)

    def __getitem__(self, seed: int) -> tuple[Tensor, Tensor, Tensor]:
        random, places, views = np.random.default_rng(seed), [], []
        false_hits = self._false_hits[: int(self._hits_so_far)].numpy()
        for _ in range(self._size):
            place, paste = self._place(false_hits, random)
            view, boxes = self._scenes.view(place, random)
            if random.random() < UPSIDE_DOWN_SHARE:
                view, boxes = np.ascontiguousarray(view[::-1]), boxes[:0]
            places.append(place)
            views.append((view, self._portraits.paste(view, boxes, random) if paste else boxes))
        return torch.tensor(places, dtype=torch.float32), *_tensors(views)

    def _place(self, false_hits: np.ndarray, random: np.random.Generator) -> tuple[Place, bool]:
        """Where to look, and whether a portrait may be pasted there."""
        draw = random.random()
        if draw < 0.55:
            return self._scenes.near_a_face(random), False
        if draw < 0.68 and len(false_hits) > 500:
            photo, x, y, scale = false_hits[random.integers(len(false_hits))].tolist()
            dx, dy = random.normal(0, 8 / scale, 2)
            return Place(int(photo), x + dx, y + dy, scale * random.lognormal(0, 0.1)), False
        return self._scenes.anywhere(random), bool(self._portraits) and random.random() < 0.7


class DetectorTask:
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        self.device, self._workers = inputs.device, inputs.workers
        packs = [Pack(path) for path in inputs.data]
        scenes = [pack for pack in packs if pack.is_scenes]
        self.scenes = Scenes(scenes, "train", inputs.scratch, inputs.workers)
        if not self.scenes.faces:
            raise HeadPoseError("No training photo has a boxed face. Add a pack of scenes.")
        self.held_out = Scenes(scenes, "val", inputs.scratch, inputs.workers)
        posed = [pack for pack in packs if pack.has_poses]
        portraits = Portraits(posed, inputs.scratch, inputs.workers)
        self.batches = Batches(self.scenes, portraits, settings.recipe.batch_size)
        self._stream: Iterator[tuple[Tensor, Tensor, Tensor]] | None = None

    def __len__(self) -> int:
        return len(self.scenes.faces)

    def _start_stream(self, first_seed: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        options: dict[str, Any] = {}
        if self._workers > 1:
            options = {"num_workers": self._workers, "multiprocessing_context": "fork"}
        return iter(DataLoader(self.batches, None, sampler=itertools.count(first_seed), **options))

    def losses(self, model: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        if self._stream is None:
            self._stream = self._start_stream(int(random.integers(2**62)))
        places, images, targets = next(self._stream)
        images = degrade_scenes(images.to(self.device).float())
        targets = targets.to(self.device)
        with mixed_precision(self.device):
            outputs = model(images.contiguous(memory_format=torch.channels_last))
        losses, false = _losses(outputs, targets)
        self.batches.remember(places[false.topk(max(1, len(places) // 20)).indices.cpu()])
        return losses

    def validate(self, model: nn.Module) -> dict[str, float]:
        if not self.held_out.faces:
            return {}
        random = np.random.default_rng(0)
        places = [self.held_out.near_a_face(random) for _ in range(512)]
        images, targets = _tensors([self.held_out.view(place, random) for place in places])
        losses, _ = _losses(model(images.to(self.device).float()), targets.to(self.device))
        return {f"val_{name}": float(loss) for name, loss in losses.items()}
