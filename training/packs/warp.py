"""Cuts disturbed crops out of patches, a batch at a time, and moves the labels with them."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


def crop_axes(height: int, width: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Pixel centres down and across, in crop widths from the middle."""
    down, across = (
        (torch.arange(count, device=device) - (count - 1) / 2) / width for count in (height, width)
    )
    return down, across


@dataclass
class Warp:
    """One disturbance a crop: `shift` is (batch, 2) in crop sides and `roll` is in radians."""

    shift: Tensor
    zoom: Tensor
    roll: Tensor
    mirror: Tensor

    def _to_crop(self) -> Tensor:
        """Turns directions of the patch into those of the crop."""
        cos, sin, flip = self.roll.cos(), self.roll.sin(), 1.0 - 2.0 * self.mirror
        return torch.stack([cos * flip, sin * flip, -sin, cos], dim=1).reshape(-1, 2, 2)

    def crops(
        self, patches: Tensor, places: Tensor, size: int, edges: Tensor, height: int = 0
    ) -> Tensor:
        """`edges` (left, top, right, bottom, in sides from the centre) act as a frame's border."""
        (ys, xs), width = crop_axes(height or size, size, patches.device), patches.shape[-1]
        steps = self._to_crop() * self.zoom[:, None, None]
        across = (xs + self.shift[:, :1])[:, None, :] * steps[:, 0].T[:, :, None, None]
        down = (ys + self.shift[:, 1:])[:, :, None] * steps[:, 1].T[:, :, None, None]
        bounds = edges.T[:, :, None, None]
        grid = (across + down).clamp_(bounds[:2], bounds[2:])
        grid.mul_(places[:, 2, None, None] * (2 / width))
        grid.add_((places.T[:2, :, None, None] + 0.5) * (2 / width) - 1)
        return functional.grid_sample(
            patches.float(), grid.permute(1, 2, 3, 0), padding_mode="border", align_corners=False
        )

    def eyes(self, eyes: Tensor) -> Tensor:
        scaled = eyes / self.zoom[:, None]
        points = (self._to_crop() @ scaled[:, :2, None])[..., 0] - self.shift
        return torch.cat([points, scaled[:, 2:]], dim=1)

    def directions(self, directions: Tensor) -> Tensor:
        """The x and y of each direction, in its crop."""
        return (self._to_crop() @ directions[:, :2, None])[..., 0]

    def turns(self, turns: Tensor) -> Tensor:
        moved = torch.cat([self._to_crop() @ turns[:, :2], turns[:, 2:]], dim=1)
        # A mirrored head's left side is the original's right.
        moved[:, :, 0] *= (1.0 - 2.0 * self.mirror)[:, None]
        return moved


def _frame_edges(count: int, share: float, nearest: float) -> Tensor:
    cut_off = torch.rand(count, 4) < share
    return torch.where(cut_off, nearest + 0.4 * torch.rand(count, 4), 9.0) * Tensor([-1, -1, 1, 1])


def full_warp(count: int, misplaced: int, device: torch.device) -> tuple[Warp, Tensor]:
    """Most crops are as good as a settled track's; some are as rough as a detector's box."""
    roughness = torch.where(torch.rand(count) < 0.25, 2.6, 1.0)
    shift = torch.randn(count, 2).clamp(-2.6, 2.6) * 0.04 * roughness[:, None]
    zoom = (torch.randn(count).clamp(-2.6, 2.6) * 0.07 * roughness).exp()
    spread = torch.tensor([5.0, 5.0, 5.0, 14.0, 14.0, 14.0, 14.0, 32.0])[torch.randint(8, (count,))]
    if misplaced:
        away = functional.normalize(torch.randn(misplaced, 2)) * 0.65
        zoomed_in = torch.rand(misplaced) < 0.5
        shift[-misplaced:] = torch.where(zoomed_in[:, None], away * torch.rand(misplaced, 1), away)
        zoom[-misplaced:] = torch.where(zoomed_in, 0.33, 0.9)
    edges = _frame_edges(count, share=0.035, nearest=0.08)
    parts = shift, zoom, (torch.randn(count) * spread).deg2rad(), torch.rand(count) < 0.5
    return Warp(*(part.to(device) for part in parts)), edges.to(device)


def strip_warp(
    turns: Tensor, amount: float, misplaced: int, device: torch.device
) -> tuple[Warp, Tensor]:
    """Levels each head's eyes, about as well as a pose does. At `amount` 0, exactly."""
    count = len(turns)
    noise = torch.randn(count, 4).clamp(-2.6, 2.6) * amount
    noise *= torch.where(torch.rand(count, 1) < 0.2, 1.8, 1.0)
    shift = noise[:, :2] * 0.022
    if misplaced:
        # On the forehead, or on the nose and mouth.
        shift[-misplaced:, 1] = shift[-misplaced:, 1].sign() * (0.34 + 0.2 * torch.rand(misplaced))
    roll = torch.atan2(turns[:, 1, 0], turns[:, 0, 0]) + noise[:, 2] * 0.05
    parts = shift, (noise[:, 3] * 0.06).exp(), roll, torch.rand(count) < 0.5 * amount
    edges = _frame_edges(count, share=0.015 * amount, nearest=0.12)
    return Warp(*(part.to(device) for part in parts)), edges.to(device)


def hair_warp(count: int, device: torch.device) -> tuple[Warp, Tensor]:
    """A close-up of what lies above a face."""
    warp, edges = plain_warp(count, 1, device)
    warp.zoom = 0.2 + 0.35 * torch.rand(count, device=device)
    warp.shift[:, 1] = -0.56 / warp.zoom
    return warp, edges


def plain_warp(count: int, amount: float, device: torch.device) -> tuple[Warp, Tensor]:
    """The paper's random crop and scale (0.8 to 1.2) at `amount` 1, and no change at 0."""
    spread = (torch.rand(count, 3, device=device) * 2 - 1) * amount
    level = torch.zeros(count, device=device)
    edges = torch.tensor([-9.0, -9.0, 9.0, 9.0], device=device).expand(count, 4)
    return Warp(spread[:, :2] * 0.08, 1 + spread[:, 2] * 0.2, level, level > 0), edges
