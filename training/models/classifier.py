"""The region classifier on a backbone: one of timm's, or a trained LwPosr."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from headpose_ros import HeadPoseError
from training.models.lwposr import LwPosr, LwPosrSettings
from training.models.regions import RegionHead

LWPOSR = "lwposr"
# ImageNet's, in BGR and in gray levels.
_MEAN, _DEVIATION = (103.5, 116.3, 123.7), (57.4, 57.1, 58.4)


@dataclass(frozen=True)
class ClassifierSettings:
    # A timm model's name or folder, or "lwposr" for the features of the pose model in --init.
    backbone: str = "timm/mobilenetv3_small_100.lamb_in1k"
    pretrained: bool = True
    input_size: int = 128
    # Empty for all those in the data, in alphabetical order.
    classes: tuple[str, ...] = ()
    # False leaves the backbone alone: an average over the map, and one linear layer.
    regions: bool = True
    # Each region is pooled to this many bins a side.
    bins: int = 2
    # Whether a mirrored picture is an example too, with "left" and "right" swapped in its class.
    mirror: bool = False

    @property
    def channels(self) -> int:
        return 1 if self.backbone == LWPOSR else 3


class _TimmFeatures(nn.Module):
    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        try:
            import timm
        except (ImportError, RuntimeError) as error:
            raise HeadPoseError(
                f"timm does not import ({error}). Install the [timm] extra."
            ) from None
        source = f"local-dir:{name}" if Path(name).is_dir() else name.removeprefix("timm/")
        try:
            self.network = timm.create_model(source, pretrained=pretrained, num_classes=0)
        except (RuntimeError, OSError) as error:
            problem = str(error).splitlines()[0]
            raise HeadPoseError(
                f"Cannot load the backbone '{name}' ({problem}). Give a timm model's "
                "name or folder."
            ) from None

    def forward(self, crops: Tensor) -> Tensor:
        mean, deviation = (crops.new_tensor(v).reshape(1, 3, 1, 1) for v in (_MEAN, _DEVIATION))
        features = self.network.forward_features(((crops - mean) / deviation)[:, [2, 1, 0]])
        if features.ndim == 3:
            # A transformer's tokens, after any class tokens, are its map row by row.
            tokens = features[:, getattr(self.network, "num_prefix_tokens", 0) :]
            side = round(int(tokens.shape[1]) ** 0.5)
            return tokens.transpose(1, 2).reshape(-1, int(tokens.shape[2]), side, side)
        last = getattr(self.network, "output_fmt", "NCHW") == "NHWC"
        return features.permute(0, 3, 1, 2) if last else features


class _PoseFeatures(nn.Module):
    def __init__(self, settings: LwPosrSettings) -> None:
        super().__init__()
        self.network = LwPosr(settings)

    def forward(self, crops: Tensor) -> Tensor:
        return self.network.stage_maps(crops)[-1]


class RegionClassifier(nn.Module):
    """Takes crops in levels from 0 to 255, gray or BGR, and gives class logits."""

    def __init__(
        self, settings: ClassifierSettings, pose: LwPosrSettings, pretrained: bool
    ) -> None:
        super().__init__()
        self.backbone = (
            _PoseFeatures(pose)
            if settings.backbone == LWPOSR
            else _TimmFeatures(settings.backbone, pretrained and settings.pretrained)
        )
        size, classes = settings.input_size, len(settings.classes)
        try:
            example = self.backbone.eval()(torch.zeros(1, settings.channels, size, size))
        except (AssertionError, RuntimeError):
            raise HeadPoseError(
                f"{settings.backbone} does not take {size} pixels. Set classifier.input_size."
            ) from None
        # The backbone's own last layers are never run, and so must not wait for gradients.
        example.sum().backward()
        for parameter in self.backbone.train().parameters():
            parameter.requires_grad_(parameter.grad is not None)
            parameter.grad = None
        width = example.shape[1]
        self.head = (
            RegionHead(width, classes, settings.bins)
            if settings.regions
            else nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, classes))
        )

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.backbone(crops)).float()
