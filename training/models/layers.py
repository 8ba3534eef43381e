"""Parts that several networks share."""

from __future__ import annotations

from torch import Tensor, nn
from torch.nn import functional


def standardised(crops: Tensor) -> Tensor:
    """Each crop with a mean of zero and about unit contrast."""
    centred = crops - crops.mean(dim=(1, 2, 3), keepdim=True)
    # The floor keeps the sensor noise of a blank wall from being stretched into a pattern.
    return centred / ((centred * centred).mean(dim=(1, 2, 3), keepdim=True).sqrt() + 4.0)


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs)
    )


class Residual(nn.Module):
    def __init__(self, branch: nn.Module) -> None:
        super().__init__()
        self.branch = branch

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features), inplace=True)
