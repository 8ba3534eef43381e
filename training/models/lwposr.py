"""LwPosr (Dhingra, 2022): two streams, three stages, one prediction from each stage."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.models.encoder import EncoderLayer, MapEncoder
from training.models.layers import standardised
from training.models.regions import RegionHead
from training.runtime import CLASSES

HEAD_WIDTH = 16
REGION_WIDTH = 32
# The width of each of `Tracking`'s fields.
TRACKING_WIDTHS = [2, 1, 1, 3]
# The log deviation that an untrained network gives: about three degrees.
TYPICAL_LOG_DEVIATION = -3.0


@dataclass(frozen=True)
class LwPosrSettings:
    """The network's shape. The defaults are `lwposr-fast`."""

    input_size: int = 64
    channels: int = 1
    # Strided convolutions that both streams share. With none, each stream starts as in the paper.
    stem: tuple[int, ...] = (16, 32)
    widths: tuple[int, ...] = (32, 48, 64)
    residual: bool = True
    encoder_layers: int = 1
    heads: int = 2
    # The encoders' feed-forward widths, from the second stage on.
    hidden: tuple[int, ...] = (96, 80)
    activation: str = "relu"
    norm_first: bool = True
    positions: str = "learned"
    stage_weights: tuple[float, ...] = (0.5, 0.5, 2.0)
    learn_stage_weights: bool = False
    # "6d" is two columns of the matrix; "euler" is the data sets' yaw, pitch and roll.
    rotation: str = "6d"
    tracking: bool = True
    regions: bool = True


class Tracking(NamedTuple):
    """Named as the runtime reads them."""

    eye_point: Tensor
    log_zoom: Tensor
    face_logit: Tensor
    log_deviation: Tensor


class Prediction(NamedTuple):
    """Raw outputs. Those that the settings leave out are None."""

    rotation: Tensor
    tracking: Tracking | None
    class_logits: Tensor | None


class SeparableConvolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, activation: nn.Module, residual: bool) -> None:
        super().__init__()
        self.residual = residual and inputs == outputs
        self.depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
        self.pointwise = nn.Conv2d(inputs, outputs, 1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.activation = activation

    def forward(self, features: Tensor) -> Tensor:
        mixed = self.norm(self.pointwise(self.depthwise(features)))
        return self.activation(features + mixed if self.residual else mixed)


def _stream(settings: LwPosrSettings, activation: nn.Module, pool: nn.Module) -> nn.ModuleList:
    """One stream's stages. Every stage but the last halves the map."""
    layers: list[nn.Module] = []
    if settings.stem:
        width, side = settings.stem[-1], settings.input_size >> len(settings.stem)
    else:
        width, side = 16, settings.input_size // 2
        layers += [SeparableConvolution(settings.channels, width, activation, False), pool]
    stages = nn.ModuleList()
    for index, stage_width in enumerate(settings.widths):
        for _ in range(2):
            layers.append(SeparableConvolution(width, stage_width, activation, settings.residual))
            width = stage_width
        if index > 0 and settings.encoder_layers:
            shape = (width, settings.hidden[index - 1], settings.heads)
            encoder = [
                EncoderLayer(*shape, settings.activation, settings.norm_first)
                for _ in range(settings.encoder_layers)
            ]
            layers.append(MapEncoder(width, side, encoder, settings.positions))
        if index < len(settings.widths) - 1:
            layers.append(pool)
            side //= 2
        stages.append(nn.Sequential(*layers))
        layers = []
    return stages


class LwPosr(nn.Module):
    """Takes crops as (batch, channels, size, size), in gray levels from 0 to 255."""

    stage_weights: Tensor

    def __init__(self, settings: LwPosrSettings) -> None:
        super().__init__()
        self.settings = settings
        self.stem = nn.Sequential()
        for inputs, outputs in zip((settings.channels, *settings.stem), settings.stem):
            self.stem.append(nn.Conv2d(inputs, outputs, 4, stride=2, padding=1, bias=False))
            self.stem.extend([nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
        self.relu_stream = _stream(settings, nn.ReLU(inplace=True), nn.AvgPool2d(2))
        self.tanh_stream = _stream(settings, nn.Tanh(), nn.MaxPool2d(2))

        stages = len(settings.widths)
        last_side = settings.input_size >> (max(1, len(settings.stem)) + stages - 1)
        self.cells = last_side**2
        self.rotation_outputs = {"6d": 6, "euler": 3}[settings.rotation]
        outputs = self.rotation_outputs + (sum(TRACKING_WIDTHS) if settings.tracking else 0)
        self.reducers = nn.ModuleList(nn.Conv2d(width, HEAD_WIDTH, 1) for width in settings.widths)
        self.predictors = nn.ModuleList(
            nn.Linear(HEAD_WIDTH * self.cells, outputs) for _ in settings.widths
        )
        weights = torch.tensor(settings.stage_weights) / sum(settings.stage_weights)
        if settings.learn_stage_weights:
            self.stage_weights = nn.Parameter(weights)
        else:
            self.register_buffer("stage_weights", weights, persistent=False)
        self.regions = None
        if settings.regions:
            self.regions = nn.Sequential(
                nn.Conv2d(settings.widths[-1], REGION_WIDTH, 1),
                RegionHead(REGION_WIDTH, len(CLASSES), bins=1),
            )

    def stage_maps(self, crops: Tensor) -> list[Tensor]:
        """The product of the two streams after each stage."""
        first = second = self.stem(standardised(crops))
        maps = []
        for relu_stage, tanh_stage in zip(self.relu_stream, self.tanh_stream):
            first, second = relu_stage(first), tanh_stage(second)
            maps.append(first * second)
        return maps

    def forward(self, crops: Tensor) -> Prediction:
        maps, reduced = self.stage_maps(crops), []
        for index, (features, reducer) in enumerate(zip(maps, self.reducers)):
            halvings_left = len(maps) - 2 - index
            if halvings_left > 0:
                features = functional.avg_pool2d(features, 2**halvings_left)
            reduced.append(_by_cell(reducer, features).reshape(-1, self.cells * HEAD_WIDTH))
        # bfloat16 has steps of a quarter of a degree here, too coarse for the answer itself.
        with torch.autocast(crops.device.type, enabled=False):
            outputs = functional.linear(torch.cat(reduced, dim=1).float(), *self._mixed_predictor())
        class_logits = None
        if self.regions:
            narrow, head = self.regions
            side = math.isqrt(self.cells)
            cells = _by_cell(narrow, maps[-1]).reshape(-1, side, side, REGION_WIDTH)
            class_logits = head(cells.permute(0, 3, 1, 2)).float()
        if not self.settings.tracking:
            return Prediction(outputs, None, class_logits)
        rotation, *parts = outputs.split([self.rotation_outputs, *TRACKING_WIDTHS], dim=1)
        raw = Tracking(*parts)
        tracking = raw._replace(log_deviation=raw.log_deviation + TYPICAL_LOG_DEVIATION)
        return Prediction(rotation, tracking, class_logits)

    def _mixed_predictor(self) -> tuple[Tensor, Tensor]:
        """The weighted sum of the stages' predictors, as one layer over all their cells."""
        weights = torch.stack([layer.get_parameter("weight") for layer in self.predictors], dim=1)
        biases = torch.stack([layer.get_parameter("bias") for layer in self.predictors], dim=1)
        by_cell = (weights * self.stage_weights[:, None]).reshape(-1, HEAD_WIDTH, self.cells)
        return by_cell.transpose(1, 2).reshape(len(weights), -1), biases @ self.stage_weights


def _by_cell(convolution: nn.Module, features: Tensor) -> Tensor:
    """A 1x1 convolution as a row for each cell, which is how the encoders leave a map."""
    weight, bias = convolution.get_parameter("weight"), convolution.get_parameter("bias")
    rows, kernel = (
        part.permute(0, 2, 3, 1).reshape(-1, weight.shape[1]) for part in (features, weight)
    )
    return functional.linear(rows, kernel, bias)
