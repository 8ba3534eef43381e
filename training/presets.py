"""Named starting points for a run."""

from __future__ import annotations

from dataclasses import replace

from training.models.lwposr import LwPosrSettings
from training.runtime import Framing
from training.settings import Recipe, Settings

_PAPER = Settings(
    "lwposr-paper",
    "pose",
    Recipe(
        batch_size=16,
        optimizer="adam",
        learning_rate=1e-3,
        weight_decay=0.0,
        schedule="thirds",
        augmentation="paper",
        rarity=0.0,
        averaging=0.0,
    ),
    LwPosrSettings(
        channels=3,
        stem=(),
        widths=(32, 32, 32),
        residual=False,
        encoder_layers=3,
        heads=8,
        hidden=(64, 64),
        norm_first=False,
        positions="sine",
        rotation="euler",
        tracking=False,
        regions=False,
    ),
    Framing(box_sides=1.3),
)

PRESETS = {
    settings.preset: settings
    for settings in (
        Settings("lwposr-fast", "pose"),
        Settings(
            "lwposr-head",
            "head",
            pose=LwPosrSettings(regions=False),
            # The whole skull, which a face's crop cuts.
            framing=Framing(spans=4.0, below=0.2, behind=1.0, box_sides=1.4),
        ),
        Settings(
            "eyes",
            "eyes",
            Recipe(batch_size=256),
            framing=Framing(spans=1.9, below=0.0, behind=0.0),
        ),
        _PAPER,
        replace(_PAPER, preset="lwposr-alpha", pose=replace(_PAPER.pose, activation="gelu")),
        Settings("detector", "detector", Recipe(batch_size=64)),
        Settings(
            "regions",
            "classifier",
            Recipe(batch_size=32, optimizer="adam", learning_rate=1e-3, averaging=0.98, rarity=0.5),
            framing=Framing(box_sides=1.2),
        ),
    )
}
