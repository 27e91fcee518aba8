import numpy as np
import pytest
import torch
from timm.models.vision_transformer import Block

from mavscout.perception.clip import ClipEncoder
from mavscout.perception.quantised import QuantisedBlocks, _Linear, can_quantise
from tests.perception.tiny_models import SIGLIP, save_model

NEEDS_AVX2 = pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="this CPU has no AVX2")
WITH_VNNI_AND_WITHOUT = True, pytest.param(False, marks=NEEDS_AVX2)


@pytest.mark.parametrize("vnni", WITH_VNNI_AND_WITHOUT)
@pytest.mark.parametrize("seed", range(3))
def test_quantised_blocks_give_what_timms_do_though_one_token_is_far_larger(monkeypatch, seed, vnni):
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: vnni)
    torch.manual_seed(seed)
    blocks = torch.nn.Sequential(*(Block(160, 4, qkv_bias=True) for _ in range(2))).requires_grad_(False)
    for name, parameter in blocks.named_parameters():
        parameter += 0.3 * torch.randn_like(parameter) * ("norm" in name or "bias" in name)
    tokens = torch.randn(1, 37, 160)
    tokens[0, 5] *= 200
    true, ours = blocks(tokens) - tokens, QuantisedBlocks(blocks)(tokens) - tokens
    assert ((ours - true).norm(dim=2) / true.norm(dim=2)).max() < (0.02 if vnni else 0.03)


@pytest.mark.parametrize(("avx2", "fast", "products"), [(True, True, 8), (True, False, 0), (False, True, 0)])
def test_fast_precision_multiplies_integers_on_a_cpu_with_avx2(tmp_path, monkeypatch, avx2, fast, products):
    calls, multiply = [], torch._int_mm
    monkeypatch.setattr("mavscout.perception.clip.prepare_torch", lambda: ("cpu", torch.float32))
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", lambda: avx2)
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: True)
    monkeypatch.setattr(torch, "_int_mm", lambda *factors: calls.append(1) or multiply(*factors))
    encoder = ClipEncoder(save_model(tmp_path, SIGLIP), (4, 4), fast)
    encoder.encode_pictures([np.zeros((32, 32, 3), np.uint8)])
    assert len(calls) == products  # four in each of two blocks


@pytest.mark.parametrize("vnni", WITH_VNNI_AND_WITHOUT)
def test_the_largest_products_do_not_overflow(monkeypatch, vnni):
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: vnni)
    linear = torch.nn.Linear(256, 16).requires_grad_(False)
    linear.weight[:] = torch.tensor([1.0, -1.0]).repeat(8)[:, None]
    tokens = torch.ones(4, 256)
    assert torch.allclose(_Linear(linear)(tokens), linear(tokens), rtol=1e-4)


def test_blocks_of_another_kind_are_left_alone(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", lambda: True)
    assert can_quantise(torch.nn.Sequential(Block(32, 2, qkv_bias=True)))
    assert not can_quantise(torch.nn.Sequential(Block(32, 2, qkv_bias=True, init_values=0.1)))
    assert not can_quantise(torch.nn.Sequential(Block(32, 2, qkv_bias=False)))
