import pytest
import torch
from timm.models.vision_transformer import Block

from mavscout.perception.quantised import QuantisedBlocks, can_quantise


@pytest.mark.parametrize("seed", range(3))
def test_quantised_blocks_give_what_timms_do_though_one_token_is_far_larger(seed):
    torch.manual_seed(seed)
    blocks = torch.nn.Sequential(*(Block(160, 4, qkv_bias=True) for _ in range(2))).requires_grad_(False)
    for name, parameter in blocks.named_parameters():
        parameter += 0.3 * torch.randn_like(parameter) * ("norm" in name or "bias" in name)
    tokens = torch.randn(1, 37, 160)
    tokens[0, 5] *= 200
    true, ours = blocks(tokens) - tokens, QuantisedBlocks(blocks)(tokens) - tokens
    assert ((ours - true).norm(dim=2) / true.norm(dim=2)).max() < 0.02


def test_blocks_of_another_kind_are_left_alone():
    assert not can_quantise(torch.nn.Sequential(Block(32, 2, qkv_bias=True, init_values=0.1)))
    assert not can_quantise(torch.nn.Sequential(Block(32, 2, qkv_bias=False)))
