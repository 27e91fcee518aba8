"""One pass of a vision transformer that gives an embedding for any region of the image."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import torch
from open_clip.transformer import VisionTransformer
from timm.layers import AttentionPoolLatent, resample_abs_pos_embed, to_2tuple
from torch import Tensor

from mavscout.core.errors import ModelError
from mavscout.perception.quantised import QuantisedBlocks, can_quantise

_ATTENTION = 0.5
"""The power on the head's own attention within a region: at 0 every patch counts alike, at 1 a few take over."""


class DenseTower(Protocol):
    patch: int
    """A patch's side in pixels. An image may have any number of them."""
    size: tuple[int, int]
    """The height and width in pixels that the model was trained at."""

    def encode(self, image: Tensor) -> Tensor:
        """A row for each patch."""

    def embed(self, images: Tensor) -> Tensor:
        """An embedding for each of a batch of images."""

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        """An embedding for each row of (regions, patches) shares."""


class DenseSiglip:
    """SigLIP pools with an attention head. A region is pooled by that same head, attending to the region alone."""

    def __init__(self, visual: Any) -> None:
        self._trunk, self._projection, self._head = visual.trunk, visual.head, visual.trunk.attn_pool
        self.patch = self._trunk.patch_embed.patch_size[0]
        self.size = self._trunk.patch_embed.img_size

    def quantise(self) -> None:
        """Works in 8-bit integers from now on, if the blocks and the CPU suit that."""
        if can_quantise(self._trunk.blocks):
            self._trunk.blocks = QuantisedBlocks(self._trunk.blocks)

    def encode(self, image: Tensor) -> Tensor:
        return self._head.kv(self._tokens(image)[0])

    def embed(self, images: Tensor) -> Tensor:
        return self._projection(self._head(self._tokens(images)))

    def _tokens(self, images: Tensor) -> Tensor:
        trunk = self._trunk
        return trunk.norm(trunk.blocks(_placed(trunk.patch_embed.proj(images), trunk.pos_embed)))

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        head = self._head
        keys, values = tokens.float().reshape(len(tokens), 2, head.num_heads, -1).unbind(1)
        logits = (keys * head.q(head.latent).reshape(head.num_heads, -1)).sum(-1) * head.scale
        attention = torch.softmax(torch.log(shares + 1e-20)[:, :, None] + _ATTENTION * logits, dim=1)
        pooled = head.proj(torch.einsum("rph,phd->rhd", attention, values).flatten(1).to(tokens.dtype))
        return self._projection(pooled + head.mlp(head.norm(pooled)))


class MaskClip:
    """MaskCLIP: in the last block each patch attends to itself alone. A region is the mean of its patches."""

    def __init__(self, visual: VisionTransformer) -> None:
        self._visual = visual
        self.patch = visual.patch_size[0]
        self.size = to_2tuple(visual.image_size)

    def encode(self, image: Tensor) -> Tensor:
        visual, last = self._visual, self._visual.transformer.resblocks[-1]
        tokens = last.ln_1(self._before_last(image))
        values = torch.nn.functional.linear(tokens, last.attn.in_proj_weight, last.attn.in_proj_bias)
        return visual.ln_post(last.attn.out_proj(values.chunk(3, -1)[2][0, 1:])) @ visual.proj

    def embed(self, images: Tensor) -> Tensor:
        visual = self._visual
        return visual._pool(visual.transformer.resblocks[-1](self._before_last(images)))[0] @ visual.proj

    def _before_last(self, image: Tensor) -> Tensor:
        visual = self._visual
        first = (visual.class_embedding + visual.positional_embedding[0]).expand(len(image), 1, -1)
        tokens = visual.ln_pre(
            torch.cat([first, _placed(visual.conv1(image), visual.positional_embedding[None, 1:])], 1)
        )
        for block in visual.transformer.resblocks[:-1]:
            tokens = block(tokens)
        return tokens

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        return shares @ torch.nn.functional.normalize(tokens.float(), dim=1)


class AveragePooled(MaskClip):
    """CLIPA has no use for a class token: it projects the mean of its patches. So is a region's mean projected."""

    def encode(self, image: Tensor) -> Tensor:
        visual = self._visual
        tokens = visual.transformer.resblocks[-1](self._before_last(image))[0, 1:]
        return tokens if visual.final_ln_after_pool else visual.ln_post(tokens)

    def pool(self, tokens: Tensor, shares: Tensor) -> Tensor:
        visual = self._visual
        means = (shares @ tokens.float()).to(tokens.dtype)
        return (visual.ln_post(means) if visual.final_ln_after_pool else means) @ visual.proj


def _placed(patches: Tensor, positions: Tensor) -> Tensor:
    """(1, width, rows, columns) patches as tokens, plus the position embeddings stretched to their grid."""
    grid = list(patches.shape[2:])
    shrinks = max(grid) ** 2 < positions.shape[1]
    kind = "bilinear" if shrinks else "bicubic"  # small crops are recognised better with smooth positions
    positions = resample_abs_pos_embed(positions, grid, num_prefix_tokens=0, interpolation=kind)
    return patches.flatten(2).transpose(1, 2) + positions


def dense_tower(visual: Any, name: str, quantise: bool) -> DenseTower:
    """The towers above take a model's layers apart. One that they do not put together as open_clip does is refused."""
    try:
        tower = _checked_tower(visual)
    except Exception as error:  # a layer that is missing, or of another kind or shape
        raise ModelError(
            f"{name} gives no dense features: name a plain CLIP, CLIPA or SigLIP vision transformer"
        ) from error
    if quantise and isinstance(tower, DenseSiglip):
        tower.quantise()
    return tower


def _checked_tower(visual: Any) -> DenseTower:
    tower: DenseTower
    if isinstance(visual, VisionTransformer) and visual.attn_pool is None:
        tower = MaskClip(visual) if visual.pool_type == "tok" else AveragePooled(visual)
        blocks = visual.transformer, "resblocks"
    elif isinstance(visual.trunk.attn_pool, AttentionPoolLatent):
        tower = DenseSiglip(visual)
        blocks = visual.trunk, "blocks"
    else:
        raise TypeError("its head is of an unknown kind")
    device = next(visual.parameters()).device
    image = torch.randn(1, 3, *tower.size, generator=torch.Generator().manual_seed(0)).to(device)
    with torch.inference_mode(), _last_only(*blocks):
        own = visual(image)
        own = own[0] if isinstance(own, tuple) else own  # a captioning model gives its tokens too
        if not torch.cosine_similarity(tower.embed(image)[0], own[0], dim=0) > 0.9999:
            raise ValueError("its embedding is not open_clip's")
        tokens = tower.encode(image[:, :, : 2 * tower.patch, : 3 * tower.patch])
        tower.pool(tokens, torch.eye(6, device=device))
    return tower


@contextmanager
def _last_only(module: torch.nn.Module, name: str) -> Iterator[None]:
    """Cuts a list of blocks down to its last. They are all alike, and a pass through all would take a second."""
    blocks = getattr(module, name)
    setattr(module, name, blocks[-1:])
    try:
        yield
    finally:
        setattr(module, name, blocks)
