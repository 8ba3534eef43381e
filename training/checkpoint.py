"""Checkpoints: safetensors files, so loading one runs no code."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from headpose_ros import HeadPoseError
from training.runtime import atomic_path
from training.settings import Settings, settings_from_dict

FORMAT_VERSION = 1
FILE_NAME = "checkpoint.safetensors"


@dataclass
class Progress:
    step: int = 0
    samples: int = 0
    seconds: float = 0.0
    # A row of losses and validation figures for each time the run was saved.
    curves: list[dict[str, float]] = field(default_factory=list)
    # Tells the data that the run has had from any other. Empty in a checkpoint of release 0.1.0.
    data_digest: str = ""


@dataclass
class Checkpoint:
    """`groups["model"]` is the result: the averaged weights. The others let a run resume."""

    settings: Settings
    progress: Progress
    groups: dict[str, dict[str, Tensor]]

    def save(self, path: Path) -> None:
        tensors = {
            f"{group}/{name}": tensor.detach().cpu().contiguous()
            for group, members in self.groups.items()
            for name, tensor in members.items()
        }
        metadata = {
            "format_version": str(FORMAT_VERSION),
            "settings": json.dumps(asdict(self.settings)),
            "progress": json.dumps(asdict(self.progress)),
        }
        with atomic_path(path) as partial:
            # save_file would make it readable by its owner alone.
            partial.write_bytes(save(tensors, metadata))

    @staticmethod
    def load(path: Path) -> Checkpoint:
        """`path` is a checkpoint, or a run's folder."""
        path = path / FILE_NAME if path.is_dir() else path
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                for key in file.keys():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
            version = int(metadata["format_version"])
        except (OSError, SafetensorError, KeyError):
            raise HeadPoseError(
                f"{path} is not a checkpoint. Name a folder that `train` wrote, or its {FILE_NAME}."
            ) from None
        if version > FORMAT_VERSION:
            raise HeadPoseError(f"{path} has format {version}, which is newer. Update this code.")
        settings = settings_from_dict(json.loads(metadata["settings"]))
        return Checkpoint(settings, Progress(**json.loads(metadata["progress"])), groups)
