"""Transformer encoder over the cells of a feature map."""

from __future__ import annotations

import torch
from torch import Tensor, nn

ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU}


def sine_positions(tokens: int, width: int) -> Tensor:
    """The fixed position table of "Attention is all you need"."""
    rates = 10000.0 ** (-torch.arange(0, width, 2) / width)
    phases = torch.arange(tokens)[:, None] * rates
    return torch.stack([phases.sin(), phases.cos()], dim=-1).flatten(1)


class EncoderLayer(nn.Module):
    """Self-attention and a feed-forward block.

    Written out, since nn.TransformerEncoderLayer exports with a fixed batch size.
    """

    def __init__(
        self, width: int, hidden: int, heads: int, activation: str, norm_first: bool
    ) -> None:
        super().__init__()
        self.width, self.heads, self.norm_first = width, heads, norm_first
        self.query_key_value = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, hidden), ACTIVATIONS[activation](), nn.Linear(hidden, width)
        )
        self.attention_norm = nn.LayerNorm(width)
        self.feed_forward_norm = nn.LayerNorm(width)

    def attend(self, tokens: Tensor, count: int) -> Tensor:
        depth = self.width // self.heads
        # With tokens in columns the heads lie one after another, and need no further copies.
        columns = self.query_key_value(tokens).reshape(-1, count, 3 * self.width).transpose(1, 2)
        query, key, value = columns.reshape(-1, 3 * self.heads, depth, count).split(self.heads, 1)
        weights = (query.transpose(2, 3) @ key * depth**-0.5).softmax(dim=-1)
        mixed = (value @ weights.transpose(2, 3)).reshape(-1, self.width, count)
        return self.merge(mixed.transpose(1, 2).reshape(-1, self.width))

    def forward(self, tokens: Tensor, count: int) -> Tensor:
        """`tokens` is (batch x count, width): flat rows make every linear layer one Gemm."""
        if self.norm_first:
            tokens = tokens + self.attend(self.attention_norm(tokens), count)
            return tokens + self.feed_forward(self.feed_forward_norm(tokens))
        tokens = self.attention_norm(tokens + self.attend(tokens, count))
        return self.feed_forward_norm(tokens + self.feed_forward(tokens))


class MapEncoder(nn.Module):
    """Reads a square map as a sequence of cells, encodes it, and gives a map back."""

    positions: Tensor

    def __init__(self, width: int, side: int, layers: list[EncoderLayer], positions: str) -> None:
        super().__init__()
        self.width, self.side = width, side
        self.layers = nn.ModuleList(layers)
        table = sine_positions(side * side, width)
        if positions == "learned":
            self.positions = nn.Parameter(0.2 * torch.randn_like(table))
        else:
            scale = {"sine": 1.0, "none": 0.0}[positions]
            self.register_buffer("positions", scale * table, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        positions = self.positions.to(features.dtype).reshape(self.side, self.side, self.width)
        tokens = (features.permute(0, 2, 3, 1) + positions).reshape(-1, self.width)
        for layer in self.layers:
            tokens = layer(tokens, self.side * self.side)
        return tokens.reshape(-1, self.side, self.side, self.width).permute(0, 3, 1, 2)
