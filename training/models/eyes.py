"""The eye network: gaze, lids and visibility from a strip across both eyes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from training.models.layers import Residual, convolution, standardised

# The log deviation that an untrained network gives: about six degrees.
TYPICAL_LOG_DEVIATION = -2.3


@dataclass(frozen=True)
class EyeSettings:
    # The strip's width. It is half as high.
    input_size: int = 64
    # At strides 2, 4, 8 and 16.
    widths: tuple[int, ...] = (16, 32, 48, 48)
    hidden: int = 64


class EyePrediction(NamedTuple):
    """Named as the runtime reads them."""

    gaze_offset: Tensor
    nose_share: Tensor
    log_deviation: Tensor
    open_logit: Tensor
    seen_logit: Tensor

    def gaze(self, nose: Tensor) -> Tensor:
        """The x and y of the gaze's unit vector, given those of the nose's."""
        return self.gaze_offset + self.nose_share * nose


class EyeNetwork(nn.Module):
    """Takes strips as (batch, 1, size / 2, size), in gray levels from 0 to 255.

    A strip says little of the head's direction, which the pose network knows. The answer is linear
    in that direction, so that the network needs no second input.
    """

    def __init__(self, settings: EyeSettings) -> None:
        super().__init__()
        widths = settings.widths
        layers = [convolution(1, widths[0], 4, 2), nn.ReLU(inplace=True)]
        for level, (inputs, width) in enumerate(zip(widths, widths[1:]), 2):
            layers += [convolution(inputs, width, 3, 2), nn.ReLU(inplace=True)]
            if level < len(widths):
                layers.append(Residual(convolution(width, width, 3)))
        self.features = nn.Sequential(*layers)
        cells = (settings.input_size >> len(widths)) ** 2 // 2
        self.hidden = nn.Sequential(
            nn.Flatten(), nn.Linear(cells * widths[-1], settings.hidden), nn.ReLU(inplace=True)
        )
        self.output = nn.Linear(settings.hidden, 7)
        nn.init.normal_(self.output.weight, std=0.01)
        self.output.bias.data.copy_(Tensor([0, 0, 0.6, 0.6, TYPICAL_LOG_DEVIATION, 1, 1]))

    def forward(self, strips: Tensor) -> EyePrediction:
        hidden = self.hidden(self.features(standardised(strips)))
        with torch.autocast(strips.device.type, enabled=False):
            outputs = self.output(hidden.float())
        return EyePrediction(*outputs.split([2, 2, 1, 1, 1], dim=1))
