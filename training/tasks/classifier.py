"""Training the region classifier on a pack's `coarse` column."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros import HeadPoseError
from training.packs.degrade import add_noise, low_resolution, occlude, relight, sometimes
from training.packs.lottery import Lottery
from training.packs.pack import Pack
from training.packs.patches import Patches, box_places
from training.packs.warp import plain_warp
from training.runtime import Framing
from training.settings import Settings
from training.tasks.task import Inputs, mixed_precision


def classes_in(data: list[Path]) -> tuple[str, ...]:
    names = {name for path in data for name in Pack(path).labels.words("coarse").tolist()} - {""}
    if len(names) < 2:
        raise HeadPoseError(
            "The data has fewer than two classes. Give a folder with a subfolder of pictures for "
            "each class, or a pack with a 'coarse' column."
        )
    return tuple(sorted(names))


class Examples(Patches):
    """Crops around boxes, each with the index of its class."""

    def __init__(
        self, packs: list[Pack], split: str | None, scratch: Path, info: dict, framing: Framing
    ) -> None:
        """`info` gives `channels`, `input_size` and `classes`."""
        super().__init__(scratch, info["input_size"])
        classes, indices = list(info["classes"]), []
        for pack in packs:
            chosen = pack.labels.where(np.isin(pack.labels.words("coarse"), classes))
            for image, labels in pack.photos(split, info["channels"], chosen):
                for place, name in zip(box_places(labels, framing), labels.words("coarse")):
                    if np.isnan(place).any():
                        raise HeadPoseError(
                            f"{labels.words('file')[0]} has no box. Give x0, y0, x1, y1."
                        )
                    self.add(self.cut(image, *place))
                    indices.append(classes.index(name))
        self.classes = torch.tensor(indices, dtype=torch.long)


def _mirrored(classes: tuple[str, ...]) -> Tensor:
    swap = {"left": "right", "right": "left"}
    others = [re.sub("left|right", lambda side: swap[side[0]], name) for name in classes]
    for name, other in zip(classes, others):
        if other not in classes:
            raise HeadPoseError(f"'{name}' has no class '{other}'. Set classifier.mirror=false.")
    return torch.tensor([classes.index(other) for other in others])


class ClassifierTask:
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        self.settings, self.device = settings, inputs.device
        shape, packs = settings.classifier, [Pack(path) for path in inputs.data]
        info = {
            "channels": shape.channels,
            "input_size": shape.input_size,
            "classes": shape.classes,
        }
        self.examples, self.held_out = (
            Examples(packs, split, inputs.scratch, info, settings.framing)
            for split in ("train", "val")
        )
        if not self.examples:
            raise HeadPoseError(f"No training row is of the classes {', '.join(shape.classes)}.")
        counts = torch.bincount(self.examples.classes).double()
        self._lottery = Lottery((counts**-settings.recipe.rarity)[self.examples.classes].numpy())
        self._mirrored = _mirrored(shape.classes).to(self.device) if shape.mirror else None

    def __len__(self) -> int:
        return len(self.examples)

    def losses(self, model: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        count = self.settings.recipe.batch_size
        drawn = self._lottery.draw(random, count)
        patches, places = (part.to(self.device) for part in self.examples.take(drawn))
        classes = self.examples.classes[drawn].to(self.device)
        warp, edges = plain_warp(count, 0.8, self.device)
        warp.roll = torch.randn(count, device=self.device) * 0.08
        if self._mirrored is not None:
            warp.mirror = torch.rand(count, device=self.device) < 0.5
            classes = torch.where(warp.mirror, self._mirrored[classes], classes)
        crops = warp.crops(patches, places, self.settings.classifier.input_size, edges)
        if self.settings.recipe.augmentation == "full":
            for share, change in (
                (0.15, occlude),
                (0.15, low_resolution),
                (0.5, relight),
                (0.1, add_noise),
            ):
                sometimes(crops, share, change)
        with mixed_precision(self.device):
            logits = model(crops.clamp(0, 255).contiguous(memory_format=torch.channels_last))
        return {"class": functional.cross_entropy(logits, classes, label_smoothing=0.05)}

    def validate(self, model: nn.Module) -> dict[str, float]:
        if not self.held_out:
            return {}
        logits = torch.cat([model(crops) for crops in self.held_out.undisturbed(self.device)])
        return {
            "val_accuracy": float((logits.argmax(1).cpu() == self.held_out.classes).float().mean())
        }
