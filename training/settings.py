"""Everything that defines a run. It is stored in each checkpoint."""

from __future__ import annotations

from dataclasses import dataclass, field

from training.models.classifier import ClassifierSettings
from training.models.detector import DetectorSettings
from training.models.eyes import EyeSettings
from training.models.lwposr import LwPosrSettings
from training.runtime import Framing


@dataclass(frozen=True)
class Recipe:
    batch_size: int = 128
    # "muon" orthogonalises the updates of inner matrices and leaves the rest to AdamW.
    optimizer: str = "muon"
    learning_rate: float = 3e-3
    weight_decay: float = 0.04
    # "linear": level for 30% of the run, then down to zero. "thirds": a tenth after each third.
    schedule: str = "linear"
    # "full", or "paper" for crop and scale alone.
    augmentation: str = "full"
    # How much more often rare poses or classes are drawn: 0 is not at all, 1 evens them out.
    rarity: float = 0.3
    # Weight of the penalty on Euler angles whose rotations differ from the true ones.
    orthogonality: float = 0.0
    # Undo a teacher's bias in the rows that it labelled: a factor on yaw, and degrees to look down.
    teacher_yaw_gain: float = 1.0
    teacher_pitch_offset: float = 0.0
    # The share of the averaged weights that each step keeps. 0 turns averaging off.
    averaging: float = 0.998
    seed: int = 0


@dataclass(frozen=True)
class Settings:
    preset: str
    task: str
    recipe: Recipe = field(default_factory=Recipe)
    pose: LwPosrSettings = field(default_factory=LwPosrSettings)
    framing: Framing = field(default_factory=Framing)
    detector: DetectorSettings = field(default_factory=DetectorSettings)
    classifier: ClassifierSettings = field(default_factory=ClassifierSettings)
    eyes: EyeSettings = field(default_factory=EyeSettings)


def settings_from_dict(stored: dict) -> Settings:
    """Settings that a checkpoint lacks take their defaults."""
    blank = Settings(stored["preset"], stored["task"])
    groups = {
        group: type(getattr(blank, group))(
            **{name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
        )
        for group, values in stored.items()
        if isinstance(values, dict)
    }
    return Settings(blank.preset, blank.task, **groups)
