"""A timm vision transformer's blocks with their large products in 8-bit integers, for CPUs that are fast at those.

Each token and each row of weights has a scale of its own, so nothing needs calibrating. One scale for a whole tensor
ruins the embeddings: a few tokens hold values a hundred times the others'.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from mavscout.core.kernel import inline, kernel, lean

_ROWS_AT_ONCE = 128
"""Of weights, which then stay in the cache while they are converted."""
_BYTE = 127
_AVX2_WEIGHT = 63
"""AVX2 adds pairs of products in 16 bits, which larger weights would overflow."""
f32 = np.float32


def can_quantise(blocks: nn.Sequential) -> bool:
    """They must be of the plain kind, as SigLIP's are, and on a CPU with AVX2."""
    suits = all(type(block) is Block and _is_plain(block) for block in blocks)
    return suits and next(blocks.parameters()).is_cpu and torch.cpu._is_avx2_supported()


def _is_plain(block: Any) -> bool:
    extras = block.ls1, block.ls2, block.attn.q_norm, block.attn.norm, block.mlp.norm
    is_usual = isinstance(block.norm1, nn.LayerNorm) and block.attn.qkv.bias is not None
    is_gelu = type(block.mlp.act).__name__ in ("GELU", "GELUTanh")
    return is_usual and is_gelu and all(isinstance(extra, nn.Identity) for extra in extras)


class QuantisedBlocks(nn.Module):
    def __init__(self, blocks: nn.Sequential) -> None:
        super().__init__()
        self._blocks = [_Block(block) for block in blocks]

    def forward(self, batch: Tensor) -> Tensor:
        """Attention is worked out in the batch's own type, and the sums in float32."""
        tokens = batch.float().flatten(0, 1)
        for block in self._blocks:
            tokens = block(tokens, len(batch), batch.dtype)
        return tokens.view(batch.shape).to(batch.dtype)


class _Block:
    def __init__(self, block: Any) -> None:
        self._heads, self._eps = block.attn.num_heads, block.norm1.eps
        self._qkv, self._projection = _Linear(block.attn.qkv, block.norm1), _Linear(block.attn.proj)
        self._widen, self._narrow = _Linear(block.mlp.fc1, block.norm2), _Linear(block.mlp.fc2)

    def __call__(self, tokens: Tensor, images: int, dtype: torch.dtype) -> Tensor:
        mixed = self._qkv(self._normal(tokens)).to(dtype)
        queries, keys, values = mixed.view(images, len(tokens) // images, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        attention = torch.softmax(queries * queries.shape[-1] ** -0.5 @ keys.mT, -1)
        tokens = self._projection((attention @ values).transpose(1, 2).reshape(tokens.shape).float()).add_(tokens)
        return self._narrow(self._widen(self._normal(tokens), activate=True)).add_(tokens)

    def _normal(self, tokens: Tensor) -> Tensor:
        return nn.functional.layer_norm(tokens, tokens.shape[-1:], eps=self._eps)


class _Linear:
    def __init__(self, linear: nn.Linear, norm: nn.LayerNorm | None = None) -> None:
        """The gain and the bias of a `norm` before it are folded in."""
        has_vnni = torch.cpu._is_vnni_supported()
        integers = torch.empty(linear.in_features, linear.out_features, dtype=torch.int8)
        self._scales, self._bias = np.empty(linear.out_features, f32), linear.bias.float().numpy().copy()
        for first in range(0, linear.out_features, _ROWS_AT_ONCE):
            weights = linear.weight[rows := slice(first, first + _ROWS_AT_ONCE)].float()
            if norm is not None:
                self._bias[rows] += (weights @ norm.bias.float()).numpy()
                weights = weights * norm.weight.float()
            whole, self._scales[rows] = _quantise(weights.numpy(), _BYTE if has_vnni else _AVX2_WEIGHT)
            integers.numpy()[:, rows] = whole.T
        self._multiply = (lambda tokens: torch._int_mm(tokens, integers)) if has_vnni else _packed_product(integers)

    def __call__(self, tokens: Tensor, activate: bool = False) -> Tensor:
        whole, scales = _quantise(tokens.contiguous().numpy(), _BYTE)
        sums = self._multiply(torch.from_numpy(whole))
        _rescale(sums.numpy(), scales, self._scales, self._bias, activate)
        return sums.view(torch.float32)


def _packed_product(weights: Tensor) -> Callable[[Tensor], Tensor]:
    """By oneDNN, which takes unsigned tokens. Without VNNI, `torch._int_mm` is a slow loop."""
    packed = torch.ops.onednn.qlinear_prepack(weights.T.contiguous(), None)
    ones, zeros = torch.ones(weights.shape[1]), torch.zeros(weights.shape[1], dtype=torch.int64)
    rest: tuple = ones, zeros, None, 1.0, 0, torch.float32, "none", [], ""  # no scale, bias or activation
    return lambda tokens: torch.ops.onednn.qlinear_pointwise(
        tokens.view(torch.uint8) ^ 128, 1.0, 128, packed, *rest
    ).int()


@kernel
def _quantise(rows: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    whole, scales = np.empty(rows.shape, np.int8), np.empty(len(rows), f32)
    bits = rows.view(np.int32)
    for n in range(len(rows)):
        most = np.int32(1)
        for k in range(rows.shape[1]):  # without their signs, floats are ordered as their bits are: this vectorises
            most = np.int32(max(most, np.int32(bits[n, k] & np.int32(0x7FFFFFFF))))
        scales[n] = max(np.int32(most).view(f32) / f32(limit), f32(1e-30))
        inverse = f32(1) / scales[n]
        for k in range(rows.shape[1]):
            whole[n, k] = np.int8(np.int32(np.rint(rows[n, k] * inverse)))
    return whole, scales


@lean
def _rescale(sums: np.ndarray, rows: np.ndarray, columns: np.ndarray, bias: np.ndarray, activate: bool) -> None:
    """In place: the integers give way to the bits of floats."""
    for n in range(len(sums)):
        scale = rows[n]
        for k in range(sums.shape[1]):
            value = f32(sums[n, k]) * scale * columns[k] + bias[k]
            sums[n, k] = f32(_gelu(value) if activate else value).view(np.int32)


@inline
def _gelu(x: np.float32) -> np.float32:
    """The form with tanh, by a Padé approximant of that. It is within 0.001 of the exact one."""
    y = min(max(x * (f32(0.7978846) + f32(0.0356774) * x * x), f32(-4.9)), f32(4.9))
    s = y * y
    above = y * (f32(135135) + s * (f32(17325) + s * (f32(378) + s)))
    return f32(0.5) * x * (f32(1) + above / (f32(135135) + s * (f32(62370) + s * (f32(3150) + s * f32(28)))))
