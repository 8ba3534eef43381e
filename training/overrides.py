"""Applies `--set group.name=value` to a preset."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from headpose_ros import HeadPoseError
from training.runtime import Declaration, check_names
from training.settings import Settings

_RULES: dict[str, dict[str, Any]] = {
    "recipe.batch_size": {"limits": (2, 65536)},
    "recipe.optimizer": {"choices": ("muon", "adam")},
    "recipe.schedule": {"choices": ("linear", "thirds")},
    "recipe.augmentation": {"choices": ("full", "paper")},
    "recipe.averaging": {"limits": (0, 0.99999)},
    "recipe.teacher_yaw_gain": {"limits": (0.5, 1.5)},
    "recipe.teacher_pitch_offset": {"limits": (-20, 20)},
    "pose.input_size": {"choices": tuple(range(32, 257, 32))},
    "pose.channels": {"choices": (1, 3)},
    "pose.activation": {"choices": ("relu", "gelu")},
    "pose.positions": {"choices": ("learned", "sine", "none")},
    "pose.rotation": {"choices": ("6d", "euler")},
    "pose.heads": {"limits": (1, 64)},
    "eyes.input_size": {"choices": tuple(range(32, 257, 32))},
    "classifier.input_size": {"limits": (32, 512)},
    "classifier.bins": {"limits": (1, 7)},
}
_GROUPS_OF_TASK = {
    "pose": ("recipe", "pose", "framing"),
    "head": ("recipe", "pose", "framing"),
    "detector": ("recipe", "detector"),
    "eyes": ("recipe", "eyes", "framing"),
    "classifier": ("recipe", "classifier", "framing"),
}


def _parsed(key: str, text: str, like: Any) -> Any:
    if isinstance(like, tuple):
        words = [word.strip() for word in text.strip("[]()").split(",") if word.strip()]
        element = like[0] if like else "" if key == "classifier.classes" else 0
        return tuple(_parsed(key, word, element) for word in words)
    value: Any = text
    if isinstance(like, bool):
        value = {"true": True, "false": False}.get(text.lower(), text)
    elif isinstance(like, int) and text.isdecimal():
        value = int(text)
    rules = _RULES.get(key, {"limits": (0, 1e9)} if type(like) in (int, float) else {})
    return Declaration(like, "", **rules).checked(key, value)


def overridden(settings: Settings, assignments: Iterable[str]) -> Settings:
    stored = asdict(settings)
    known = [
        f"{group}.{name}" for group in _GROUPS_OF_TASK[settings.task] for name in stored[group]
    ]
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        check_names([key], known)
        group, name = key.split(".")
        changed = replace(
            getattr(settings, group), **{name: _parsed(key, text, stored[group][name])}
        )
        settings = replace(settings, **{group: changed})
    pose = settings.pose
    stages = len(pose.widths)
    if not 1 <= stages <= 4 or len(pose.stage_weights) != stages or len(pose.hidden) < stages - 1:
        raise HeadPoseError(
            f"pose.widths gives {stages} stages. Use 1 to 4, with as many pose.stage_weights, and "
            "a pose.hidden for each but the first."
        )
    if any(width % pose.heads or width % 2 for width in pose.widths[1:]):
        raise HeadPoseError(
            "An encoder's width is odd or not a multiple of pose.heads. Change one."
        )
    if settings.recipe.orthogonality and pose.rotation != "euler":
        raise HeadPoseError("recipe.orthogonality is for Euler angles. Set pose.rotation=euler.")
    return settings
