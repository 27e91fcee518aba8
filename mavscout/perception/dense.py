"""One pass of a vision transformer that gives an embedding for the whole image and for any region of it."""

from typing import Any, Protocol

import torch
from open_clip.transformer import VisionTransformer
from timm.layers import AttentionPoolLatent, resample_abs_pos_embed
from torch import Tensor

from mavscout.core.errors import ModelError

_ATTENTION = 0.5
"""The power on the head's own attention within a region: at 0 every patch counts alike, at 1 a few take over."""


class DenseTower(Protocol):
    patch: int
    """A patch's side in pixels. An image may have any number of them."""

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """A row for each patch, and the image's embedding."""

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        """An embedding for each row of (regions, patches) shares."""


class DenseSiglip:
    """SigLIP pools with an attention head. A region is pooled by that same head, attending to the region alone."""

    def __init__(self, visual: Any) -> None:
        self._trunk, self._projection, self._head = visual.trunk, visual.head, visual.trunk.attn_pool
        self.patch = self._trunk.patch_embed.patch_size[0]
        if self._trunk.pos_embed.is_cpu and self._trunk.pos_embed.dtype == torch.bfloat16:
            for block in self._trunk.blocks:
                block.attn.fused_attn = False  # there, two plain products take half the time of torch's fused kernel

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        trunk = self._trunk
        tokens = _placed(trunk.patch_embed.proj(image), trunk.pos_embed)
        tokens = self._head.kv(trunk.norm(trunk.blocks(tokens))[0])
        return tokens, self.pool(tokens, torch.ones(1, len(tokens), device=tokens.device), power=1)[0]

    def pool(self, tokens: Tensor, shares: Tensor, power: float = _ATTENTION) -> Tensor:
        head = self._head
        keys, values = tokens.float().reshape(len(tokens), 2, head.num_heads, -1).unbind(1)
        logits = (keys * head.q(head.latent).reshape(head.num_heads, -1)).sum(-1) * head.scale
        attention = torch.softmax(torch.log(shares + 1e-20)[:, :, None] + power * logits, dim=1)
        pooled = head.proj(torch.einsum("rph,phd->rhd", attention, values).flatten(1).to(tokens.dtype))
        return self._projection(pooled + head.mlp(head.norm(pooled)))


class MaskClip:
    """MaskCLIP: in the last block each patch attends to itself alone. A region is the mean of its patches."""

    def __init__(self, visual: VisionTransformer) -> None:
        self._visual = visual
        self.patch = visual.patch_size[0]

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        visual = self._visual
        *blocks, last = visual.transformer.resblocks
        first = (visual.class_embedding + visual.positional_embedding[0])[None, None]
        tokens = visual.ln_pre(
            torch.cat([first, _placed(visual.conv1(image), visual.positional_embedding[None, 1:])], 1)
        )
        for block in blocks:
            tokens = block(tokens)
        values = torch.nn.functional.linear(last.ln_1(tokens), last.attn.in_proj_weight, last.attn.in_proj_bias)
        patches = last.attn.out_proj(values.chunk(3, -1)[2][0, 1:])
        return visual.ln_post(patches) @ visual.proj, visual._pool(last(tokens))[0][0] @ visual.proj

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        return shares @ torch.nn.functional.normalize(tokens.float(), dim=1)


def _placed(patches: Tensor, positions: Tensor) -> Tensor:
    """(1, width, rows, columns) patches as tokens, plus the position embeddings stretched to their grid."""
    grid = list(patches.shape[2:])
    return patches.flatten(2).transpose(1, 2) + resample_abs_pos_embed(positions, grid, num_prefix_tokens=0)


def dense_tower(visual: torch.nn.Module, name: str) -> DenseTower:
    if isinstance(visual, VisionTransformer) and visual.attn_pool is None:
        return MaskClip(visual)
    if isinstance(getattr(getattr(visual, "trunk", None), "attn_pool", None), AttentionPoolLatent):
        return DenseSiglip(visual)
    raise ModelError(f"{name} gives no dense features: name a CLIP or SigLIP vision transformer")
