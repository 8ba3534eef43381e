"""The kinds of model that can be trained."""

from __future__ import annotations

from torch import nn

from training.models.classifier import RegionClassifier
from training.models.detector import FaceDetector
from training.models.eyes import EyeNetwork
from training.models.lwposr import LwPosr
from training.settings import Settings
from training.tasks.classifier import ClassifierTask
from training.tasks.detector import DetectorTask
from training.tasks.eyes import EyeTask
from training.tasks.pose import PoseTask
from training.tasks.task import Inputs, Task


def make_model(settings: Settings, pretrained: bool = True) -> nn.Module:
    """Without `pretrained`, a backbone's weights are not downloaded: a checkpoint will set them."""
    if settings.task == "detector":
        return FaceDetector(settings.detector)
    if settings.task == "classifier":
        return RegionClassifier(settings.classifier, settings.pose, pretrained)
    if settings.task == "eyes":
        return EyeNetwork(settings.eyes)
    return LwPosr(settings.pose)


def make_task(settings: Settings, inputs: Inputs) -> Task:
    if settings.task == "detector":
        return DetectorTask(settings, inputs)
    if settings.task == "classifier":
        return ClassifierTask(settings, inputs)
    if settings.task == "eyes":
        return EyeTask(settings, inputs)
    return PoseTask(settings, inputs)
