"""What cameras and life do to a crop. Batched, so the same code runs on a CPU or a GPU."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from training.packs.warp import crop_axes


def _uniform(images: Tensor, low: float, high: float) -> Tensor:
    """One value an image, shaped to broadcast over it."""
    return torch.empty(len(images), 1, 1, 1, device=images.device).uniform_(low, high)


def _draw(low: float, high: float) -> float:
    return float(torch.empty(()).uniform_(low, high))


def sometimes(images: Tensor, share: float, change: Callable[..., Tensor], *labels: Tensor) -> None:
    """Changes about `share` of the images, in place."""
    chosen = (torch.rand(len(images)) < share).nonzero()[:, 0].to(images.device)
    if len(chosen):
        images[chosen] = change(images[chosen], *(label[chosen] for label in labels))


def low_resolution(images: Tensor, least: float = 0.28, most: float = 0.8) -> Tensor:
    size, factor = images.shape[-2:], _draw(least, most)
    small = functional.interpolate(images, scale_factor=factor, mode="bilinear", antialias=True)
    return functional.interpolate(small, size, mode="bilinear")


def sharpen(images: Tensor) -> Tensor:
    """A large face, shrunk, is crisper than anything in a pack of small ones."""
    padded = functional.pad(images, (1, 1, 1, 1), mode="replicate")
    around = padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1]
    around += padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:]
    return images + (images - around / 4) * _uniform(images, 0.3, 1.5)


def motion_blur(images: Tensor, longest: float = 9.0) -> Tensor:
    length, angle, reach = _draw(2, longest), _draw(0, math.pi), math.ceil(longest / 2)
    padded = functional.pad(images, (reach,) * 4, mode="replicate")
    height, width = images.shape[-2:]
    total = torch.zeros_like(images)
    for along in torch.linspace(-length / 2, length / 2, 9).tolist():
        x, y = reach + round(along * math.cos(angle)), reach + round(along * math.sin(angle))
        total += padded[..., y : y + height, x : x + width]
    return total / 9


def relight(images: Tensor) -> Tensor:
    """Another gamma, exposure and direction of light."""
    ys, xs = crop_axes(images.shape[-2], images.shape[-1], images.device)
    slope = xs * _uniform(images, -0.9, 0.9) + ys[:, None] * _uniform(images, -0.6, 0.6)
    levels = (images.clamp(1, 255) / 255).log() * _uniform(images, -0.55, 0.55).exp()
    return (levels + slope + _uniform(images, -0.5, 0.4)).exp() * 255


def darken(images: Tensor) -> Tensor:
    dim = images * _uniform(images, 0.12, 0.45)
    return (dim + torch.randn_like(dim) * _uniform(images, 0.3, 3.0)).round()


def add_noise(images: Tensor) -> Tensor:
    return images + torch.randn_like(images) * _uniform(images, 1.0, 7.0)


def _cover(images: Tensor, centre: Tensor, radii: Tensor, roll: Tensor, fill: Tensor) -> Tensor:
    """Paints a rounded rectangle with a soft edge. Lengths are in crop sides."""
    ys, xs = crop_axes(images.shape[-2], images.shape[-1], images.device)
    x, y = xs - centre[:, 0, None, None, None], ys[:, None] - centre[:, 1, None, None, None]
    cos, sin = roll.cos().reshape(-1, 1, 1, 1), roll.sin().reshape(-1, 1, 1, 1)
    across = ((x * cos + y * sin) / radii[:, 0, None, None, None]).abs()
    down = ((y * cos - x * sin) / radii[:, 1, None, None, None]).abs()
    return images.lerp(fill, ((1.15 - across**3 - down**3) * 3).clamp(0, 1))


def _cover_feature(
    images: Tensor, turns: Tensor, eyes: Tensor, at: tuple, radii: tuple, fill: Tensor
) -> Tensor:
    """Covers an ellipsoid, given in eye spans in the head's frame (side, down, back)."""
    span = eyes[:, 2:]
    centre = eyes[:, :2] + span * (turns[:, :2] @ turns.new_tensor(at))
    roll = torch.atan2(-turns[:, 0, 1], turns[:, 1, 1])
    cos, sin = roll.cos(), roll.sin()
    upright = torch.stack([cos, sin, -sin, cos], dim=1).reshape(-1, 2, 2) @ turns[:, :2]
    outline = (upright * turns.new_tensor(radii)).norm(dim=2) * span
    covered = _cover(images, centre, outline * _uniform(images, 0.9, 1.15)[:, 0, 0], roll, fill)
    # From behind, the skull hides whatever is on the face.
    return torch.where(turns[:, 2, 2, None, None, None] > -0.2, covered, images)


def _material(images: Tensor, darkest: float, brightest: float) -> Tensor:
    """A tone, with some of another image's texture."""
    texture = images.roll(1, dims=0).flip(-2) - 128
    return _uniform(images, darkest, brightest) + texture * _uniform(images, 0.0, 0.35)


def wear_mask(images: Tensor, turns: Tensor, eyes: Tensor) -> Tensor:
    at, radii = (0.0, _draw(1.0, 1.25), 0.2), (0.95, 0.72, 0.7)
    return _cover_feature(images, turns, eyes, at, radii, _material(images, 20, 245))


def wear_sunglasses(images: Tensor, turns: Tensor, eyes: Tensor) -> Tensor:
    fill = images * _uniform(images, 0.0, 0.3) + _uniform(images, 0, 35)
    return _wear_lenses(images, turns, eyes, fill)


def wear_opaque_glasses(images: Tensor, turns: Tensor, eyes: Tensor) -> Tensor:
    """Lenses that show only what they mirror."""
    mirrored = images.roll(1, dims=0).flip(-2).roll(7, dims=-1) * _uniform(images, 0.0, 0.8) ** 3
    return _wear_lenses(images, turns, eyes, mirrored + _uniform(images, 0, 45))


def cover_one_eye(images: Tensor, turns: Tensor, eyes: Tensor) -> Tensor:
    at = math.copysign(_draw(0.6, 0.8), _draw(-1, 1)), _draw(-0.3, 0.3), 0.0
    return _cover_feature(images, turns, eyes, at, (0.52, 0.8, 0.1), _material(images, 10, 225))


def cover_both_eyes(images: Tensor, turns: Tensor, eyes: Tensor) -> Tensor:
    """A hand, an arm, a fringe or a brim."""
    height = _draw(0.35, 0.9)
    at = _draw(-0.2, 0.2), (height - 0.3) * _draw(-1, 0.6), 0.0
    fill = _material(images, 10, 225)
    return _cover_feature(images, turns, eyes, at, (_draw(1.2, 2.0), height, 0.3), fill)


def _wear_lenses(images: Tensor, turns: Tensor, eyes: Tensor, fill: Tensor) -> Tensor:
    for side in (-0.53, 0.53):
        images = _cover_feature(images, turns, eyes, (side, 0.04, -0.15), (0.45, 0.33, 0.16), fill)
    return images


def turn_away(images: Tensor, turns: Tensor, eyes: Tensor, hair: Tensor) -> Tensor:
    """The outline of a head with no face in it, as from behind. `hair` is half the size."""
    for axis in (2, 3):
        hair = torch.cat([hair, hair.flip(axis)], dim=axis)
    return _cover_feature(images, turns, eyes, (0.0, 0.5, 0.2), (1.05, 1.4, 0.95), hair)


def occlude(images: Tensor, size: float = 1.0) -> Tensor:
    """A hand, a cup, a phone."""
    spread = torch.rand(len(images), 5, device=images.device)
    fill = _material(images, 20, 235).lerp(images.roll(1, 0).flip(-2), _uniform(images, 0, 1))
    centre, radii = (spread[:, :2] - 0.5) * 0.9, (0.07 + 0.17 * spread[:, 2:4]) * size
    return _cover(images, centre, radii, spread[:, 4] * math.pi, fill)


def degrade_crops(crops: Tensor, turns: Tensor, eyes: Tensor) -> Tensor:
    sometimes(crops, 0.1, wear_mask, turns, eyes)
    sometimes(crops, 0.04, wear_sunglasses, turns, eyes)
    sometimes(crops, 0.18, occlude)
    sometimes(crops, 0.35, sharpen)
    sometimes(crops, 0.16, low_resolution)
    sometimes(crops, 0.09, motion_blur)
    sometimes(crops, 0.6, relight)
    sometimes(crops, 0.06, darken)
    sometimes(crops, 0.15, add_noise)
    return crops.clamp_(0, 255)


def degrade_strips(crops: Tensor, turns: Tensor, eyes: Tensor) -> Tensor:
    """What leaves the eyes readable."""
    sometimes(crops, 0.03, wear_mask, turns, eyes)
    sometimes(crops, 0.3, sharpen)
    sometimes(crops, 0.07, lambda images: low_resolution(images, 0.35, 0.55))
    sometimes(crops, 0.1, lambda images: low_resolution(images, 0.55, 0.9))
    sometimes(crops, 0.04, lambda images: motion_blur(images, longest=5.0))
    sometimes(crops, 0.45, relight)
    sometimes(crops, 0.02, darken)
    sometimes(crops, 0.1, add_noise)
    return crops.clamp_(0, 255)


def degrade_scenes(scenes: Tensor) -> Tensor:
    sometimes(scenes, 0.2, lambda images: occlude(images, 0.45))
    sometimes(scenes, 0.15, sharpen)
    sometimes(scenes, 0.06, lambda images: motion_blur(images, longest=5.0))
    sometimes(scenes, 0.4, relight)
    sometimes(scenes, 0.08, darken)
    sometimes(scenes, 0.08, add_noise)
    return scenes.clamp_(0, 255)
