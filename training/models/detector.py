"""A small face detector: one map of scores and boxes, at an eighth of the input's size."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from training.models.layers import Residual, convolution


@dataclass(frozen=True)
class DetectorSettings:
    # At strides 4, 8, 16 and 32. Multiples of 16 fill the CPU's vector registers.
    widths: tuple[int, ...] = (16, 32, 48, 64)
    # Residual blocks at strides 8, 16 and 32.
    blocks: tuple[int, ...] = (1, 2, 2)


class Cells(NamedTuple):
    """Maps of (batch, channels, rows, columns), named as the runtime reads them."""

    box_logit: Tensor
    box_offset: Tensor
    box_log_size: Tensor


class FaceDetector(nn.Module):
    """Takes gray levels as (batch, 1, height, width), both sides multiples of 32."""

    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__()
        widths = settings.widths
        self.stem = nn.Sequential(convolution(1, widths[0], 6, 4), nn.ReLU(inplace=True))
        self.levels = nn.ModuleList(
            nn.Sequential(
                convolution(inputs, width, 3, 2),
                nn.ReLU(inplace=True),
                *(Residual(convolution(width, width, 3)) for _ in range(blocks)),
            )
            for inputs, width, blocks in zip(widths, widths[1:], settings.blocks)
        )
        self.narrowers = nn.ModuleList(
            convolution(coarse, fine, 1) for fine, coarse in zip(widths[1:], widths[2:])
        )
        width = widths[1]
        # The depthwise filter tells apart the cells that upsampling filled with one value.
        separable = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
            convolution(width, width, 1),
        )
        output = nn.Conv2d(width, 5, 1)
        assert output.bias is not None
        nn.init.normal_(output.weight, std=0.01)
        output.bias.data.copy_(Tensor([-4.0, 0.0, 0.0, 1.2, 1.4]))
        self.head = nn.Sequential(Residual(separable), output)

    def forward(self, image: Tensor) -> Cells:
        features = self.stem(image * (1 / 64) - 2.0)
        pyramid = []
        for level in self.levels:
            features = level(features)
            pyramid.append(features)
        for fine, narrower in zip(pyramid[-2::-1], reversed(self.narrowers)):
            coarse = functional.interpolate(narrower(features), scale_factor=2.0)
            features = functional.relu(fine + coarse, inplace=True)
        return Cells(*self.head(features).float().split([1, 2, 2], dim=1))
