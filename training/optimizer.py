"""Optimisers and the learning-rate schedule."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from training.settings import Recipe


def orthogonalise(matrices: Tensor) -> Tensor:
    """Brings the singular values of a stack of matrices near one, by Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


class Muon(torch.optim.Optimizer):
    """Muon, scaled to AdamW's update size. torch's own takes no convolution kernels."""

    def __init__(self, parameters: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            state = self.state[parameter]
            if not state:
                state["momentum"] = torch.zeros_like(parameter)
            momentum = state["momentum"].lerp_(parameter.grad, 0.05)
            update = parameter.grad.lerp(momentum, 0.95).flatten(1)
            by_shape[update.shape].append((parameter, update))
        for shape, members in by_shape.items():
            updates = orthogonalise(torch.stack([update for _, update in members]))
            for (parameter, _), update in zip(members, updates):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                size = 0.2 * max(shape) ** 0.5 * group["lr"]
                parameter.sub_(update.reshape(parameter.shape), alpha=size)


def make_optimizers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    inner, rest = [], []
    for name, parameter in model.named_parameters():
        if not parameter.requires_grad:
            continue
        is_matrix = name.endswith("weight") and parameter.ndim > 1
        if recipe.optimizer == "muon" and is_matrix and min(parameter.shape[:2]) >= 16:
            inner.append(parameter)
        else:
            rest.append(parameter)
    rate = recipe.learning_rate
    adam = torch.optim.AdamW(rest, rate, weight_decay=recipe.weight_decay / 4, fused=True)
    return [adam, Muon(inner, rate, recipe.weight_decay)] if inner else [adam]


def learning_rate(recipe: Recipe, step: int, progress: float) -> float:
    if recipe.schedule == "thirds":
        return recipe.learning_rate * 0.1 ** int(3 * progress)
    return recipe.learning_rate * min((step + 1) / 100, 1.0, (1 - progress) / 0.7)
