"""One pass of a vision transformer that gives an embedding for any region of the image."""

from typing import Any, Protocol

import torch
from open_clip.transformer import VisionTransformer
from timm.layers import AttentionPoolLatent, resample_abs_pos_embed
from torch import Tensor

from mavscout.core.errors import ModelError
from mavscout.perception.quantised import QuantisedBlocks, can_quantise

_ATTENTION = 0.5
"""The power on the head's own attention within a region: at 0 every patch counts alike, at 1 a few take over."""


class DenseTower(Protocol):
    patch: int
    """A patch's side in pixels. An image may have any number of them."""

    def encode(self, image: Tensor) -> Tensor:
        """A row for each patch."""

    def embed(self, image: Tensor) -> Tensor:
        """The image's embedding."""

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        """An embedding for each row of (regions, patches) shares."""


class DenseSiglip:
    """SigLIP pools with an attention head. A region is pooled by that same head, attending to the region alone."""

    def __init__(self, visual: Any, quantise: bool) -> None:
        self._trunk, self._projection, self._head = visual.trunk, visual.head, visual.trunk.attn_pool
        self.patch = self._trunk.patch_embed.patch_size[0]
        if quantise and can_quantise(self._trunk.blocks):
            self._trunk.blocks = QuantisedBlocks(self._trunk.blocks)

    def encode(self, image: Tensor) -> Tensor:
        trunk = self._trunk
        tokens = _placed(trunk.patch_embed.proj(image), trunk.pos_embed)
        return self._head.kv(trunk.norm(trunk.blocks(tokens))[0])

    def embed(self, image: Tensor) -> Tensor:
        tokens = self.encode(image)
        return self.pool(tokens, torch.ones(1, len(tokens), device=tokens.device), power=1)[0]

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

    def encode(self, image: Tensor) -> Tensor:
        visual, last = self._visual, self._visual.transformer.resblocks[-1]
        tokens = last.ln_1(self._before_last(image))
        values = torch.nn.functional.linear(tokens, last.attn.in_proj_weight, last.attn.in_proj_bias)
        return visual.ln_post(last.attn.out_proj(values.chunk(3, -1)[2][0, 1:])) @ visual.proj

    def embed(self, image: Tensor) -> Tensor:
        visual = self._visual
        return visual._pool(visual.transformer.resblocks[-1](self._before_last(image)))[0][0] @ visual.proj

    def _before_last(self, image: Tensor) -> Tensor:
        visual = self._visual
        first = (visual.class_embedding + visual.positional_embedding[0])[None, None]
        tokens = visual.ln_pre(
            torch.cat([first, _placed(visual.conv1(image), visual.positional_embedding[None, 1:])], 1)
        )
        for block in visual.transformer.resblocks[:-1]:
            tokens = block(tokens)
        return tokens

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        return shares @ torch.nn.functional.normalize(tokens.float(), dim=1)


def _placed(patches: Tensor, positions: Tensor) -> Tensor:
    """(1, width, rows, columns) patches as tokens, plus the position embeddings stretched to their grid."""
    grid = list(patches.shape[2:])
    return patches.flatten(2).transpose(1, 2) + resample_abs_pos_embed(positions, grid, num_prefix_tokens=0)


def dense_tower(visual: torch.nn.Module, name: str, quantise: bool) -> DenseTower:
    if isinstance(visual, VisionTransformer) and visual.attn_pool is None:
        return MaskClip(visual)
    if isinstance(getattr(getattr(visual, "trunk", None), "attn_pool", None), AttentionPoolLatent):
        return DenseSiglip(visual, quantise)
    raise ModelError(f"{name} gives no dense features: name a CLIP or SigLIP vision transformer")
