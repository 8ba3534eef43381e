"""What the training loop needs from each kind of model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Inputs:
    data: list[Path]
    scratch: Path
    device: torch.device
    # An ONNX detector whose false hits become examples of "no face".
    detector: Path | None = None
    # An ONNX pose model that moves those crops as a search would, and marks the doubtful ones.
    judge: Path | None = None
    # Processes that read the packs, and that cut the detector's views.
    workers: int = 1


class Task(Protocol):
    def __len__(self) -> int:
        """The number of training examples, which makes an epoch."""

    def losses(self, model: nn.Module, random: np.random.Generator) -> dict[str, Tensor]:
        """Draws a batch, and gives the weighted terms whose sum is minimised."""

    def validate(self, model: nn.Module) -> dict[str, float]:
        """Figures on the `val` split; none when the packs have no such rows."""


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 wherever the hardware has it; emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
