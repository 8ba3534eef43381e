"""A classifier's accuracy and confusion matrix, on a pack's own boxes."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import torch

from headpose_ros import HeadPoseError
from training.packs.pack import Pack
from training.runtime import CpuNetwork, Framing
from training.tasks.classifier import Examples


def figures(model: Path, pack: Pack, split: str | None) -> dict[str, dict[str, float]]:
    """A row for each true class: how many were given each class, and the percentage right."""
    network = CpuNetwork(model)
    info = network.model.info
    examples = Examples(
        [pack], split, Path(tempfile.gettempdir()), info, Framing(**info["framing"])
    )
    if not examples:
        raise HeadPoseError(f"{pack.path} has no row of the classes {', '.join(info['classes'])}.")
    batches = examples.undisturbed(torch.device("cpu"))
    logits = np.concatenate(
        [network.run(crops.round().byte().numpy())["class_logits"] for crops in batches]
    )
    given, truth = logits.argmax(axis=1), examples.classes.numpy()
    groups = {name: truth == index for index, name in enumerate(info["classes"])} | {
        "all": truth >= 0
    }
    return {
        name: dict(
            zip(info["classes"], np.bincount(given[among], minlength=logits.shape[1]).tolist())
        )
        | {"accuracy": 100 * (given == truth)[among].mean()}
        for name, among in groups.items()
        if among.any()
    }
