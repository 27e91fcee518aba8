"""One pass of a vision transformer that gives an embedding for each patch and one for the whole image."""

from typing import Any

import torch
from open_clip.transformer import VisionTransformer
from timm.layers import AttentionPoolLatent

from mavscout.core.errors import ModelError


class DenseSiglip(torch.nn.Module):
    """Each patch goes through the pooling head as if the head attended to it alone."""

    def __init__(self, visual: torch.nn.Module) -> None:
        super().__init__()
        self.trunk: Any = visual.trunk
        self.head: Any = visual.head

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        tokens, pool = self.trunk.forward_features(images), self.trunk.attn_pool
        patches = pool.proj(pool.kv(tokens).chunk(2, -1)[1])
        return self.head(patches + pool.mlp(pool.norm(patches))), self.head(pool(tokens))


class MaskClip(torch.nn.Module):
    """MaskCLIP: in the last block each patch attends to itself alone."""

    def __init__(self, visual: VisionTransformer) -> None:
        super().__init__()
        self.visual = visual

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        visual = self.visual
        *blocks, last = visual.transformer.resblocks
        tokens = visual._embeds(images)
        for block in blocks:
            tokens = block(tokens)
        values = torch.nn.functional.linear(last.ln_1(tokens), last.attn.in_proj_weight, last.attn.in_proj_bias)
        patches = last.attn.out_proj(values.chunk(3, -1)[2][:, 1:])
        return visual.ln_post(patches) @ visual.proj, visual._pool(last(tokens))[0] @ visual.proj


def dense_tower(visual: torch.nn.Module, name: str) -> torch.nn.Module:
    if isinstance(visual, VisionTransformer) and visual.attn_pool is None:
        return MaskClip(visual)
    if isinstance(getattr(getattr(visual, "trunk", None), "attn_pool", None), AttentionPoolLatent):
        return DenseSiglip(visual)
    raise ModelError(f"{name} gives no dense features: name a CLIP or SigLIP vision transformer")
