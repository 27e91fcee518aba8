"""A named model gives open_clip's own embeddings, or is refused when it is loaded."""

import json
from types import SimpleNamespace

import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image

from mavscout.core.errors import ModelError
from mavscout.perception.clip import ClipEncoder
from tests.perception import tiny_models as tiny
from tests.perception.tiny_models import save_model, text_embedding

WORDS = [f"thing {n}" for n in range(16)]


def assert_is_open_clips(name, *arguments, **options):
    encoder = ClipEncoder(name, (3, 4), fast=False)
    model, _, preprocess = open_clip.create_model_and_transforms(*arguments or [name], **options)
    size = open_clip.get_model_preprocess_cfg(model.eval())["size"]
    picture = np.random.default_rng(0).integers(256, size=(*np.broadcast_to(size, 2), 3), dtype=np.uint8)
    with torch.inference_mode():
        own = model.encode_image(preprocess(Image.fromarray(picture))[None], normalize=True)[0].numpy()
    np.testing.assert_allclose(encoder.encode_pictures([picture])[0], own, atol=1e-5)
    tokenize = open_clip.get_tokenizer(arguments[0] if arguments else name)
    np.testing.assert_allclose(encoder.encode_texts(["bed"])[0], text_embedding(model, tokenize, "bed"), atol=1e-5)
    return picture, own


@pytest.mark.parametrize(
    "vision",
    [tiny.CLIP, tiny.CLIPA, tiny.SIGLIP, tiny.CLIP | {"ls_init_value": 0.5}, tiny.CLIP | {"image_size": 75}],
    ids=["clip", "clipa", "siglip", "layer scale", "pixels left over"],
)
def test_each_kind_of_tower(tmp_path, vision):
    assert_is_open_clips(save_model(tmp_path, vision))


@pytest.mark.parametrize("norm_last", [True, False])
def test_a_region_that_is_the_whole_frame_has_clipas_embedding(tmp_path, norm_last):
    name = save_model(tmp_path, tiny.CLIPA | {"final_ln_after_pool": norm_last})
    picture, own = assert_is_open_clips(name)
    frame = SimpleNamespace(colour=picture, camera=SimpleNamespace(height=70, width=70))
    features = ClipEncoder(name, (5, 5), fast=False).encode_frame(frame)
    np.testing.assert_allclose(features.pool(np.zeros((70, 70), int))[0], own, atol=1e-5)


@pytest.mark.parametrize("is_quick", [True, False])
def test_a_tag_sets_the_activation(tmp_path, monkeypatch, is_quick):
    save_model(tmp_path, tiny.CLIP)
    config = json.loads((tmp_path / "open_clip_config.json").read_text())["model_cfg"]
    tag = {"file": str(tmp_path / "open_clip_model.safetensors"), "quick_gelu": is_quick}
    monkeypatch.setitem(open_clip.factory._MODEL_CONFIGS, "Tiny", config)
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", {"first": tag})
    assert_is_open_clips("Tiny/first", "Tiny", "first", force_quick_gelu=is_quick)


@pytest.mark.parametrize("options", [{"tokenizer_kwargs": {"strip_sep_token": True}}, {"tokenizer_mode": "clips"}, {}])
def test_a_tokenizer_from_the_hub_keeps_its_options_and_its_padding(tmp_path, options):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "photo", "of", "bed", "."]
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    transformers.BertTokenizerFast.from_pretrained(tmp_path, bos_token="[MASK]", eos_token="[SEP]").save_pretrained(
        tmp_path
    )
    text = tiny.TEXT | {"hf_tokenizer_name": "bert-base-uncased", "pool_type": "last", "no_causal_mask": True}
    assert_is_open_clips(save_model(tmp_path, tiny.CLIPA, text | options))


@pytest.mark.parametrize(
    "vision",
    [tiny.PE_CORE, tiny.SIGLIP_WITH_FIRST_NORM, {"image_size": 64, "layers": [1, 1, 1, 1], "width": 8}],
    ids=["pe-core", "a layer that would be passed over", "resnet"],
)
def test_a_tower_of_another_kind_is_refused(tmp_path, vision):
    with pytest.raises(ModelError, match="gives no dense features"):
        ClipEncoder(save_model(tmp_path, vision), (3, 4))


def test_a_text_tower_that_does_not_fit_its_tokens_is_refused(tmp_path):
    with pytest.raises(ModelError, match="cannot load the model"):
        ClipEncoder(save_model(tmp_path, tiny.CLIP, tiny.TEXT | {"vocab_size": 100}), (3, 4))


def test_a_vocabulary_is_cached_and_needs_no_cache(tmp_path, monkeypatch):
    encoder = ClipEncoder(save_model(tmp_path, tiny.CLIP), (3, 4))
    one_by_one = np.concatenate([encoder.encode_texts([word]) for word in WORDS])

    def use(folder):
        monkeypatch.setattr("mavscout.perception.clip.cached_assets_path", lambda *names: folder)
        return encoder.encode_texts(WORDS)

    right = use(tmp_path / "open_clip_config.json" / "unwritable")
    np.testing.assert_allclose(right, one_by_one, atol=1e-6)
    np.testing.assert_array_equal(use(tmp_path), right)
    (cached,) = tmp_path.glob("*.npy")
    cached.write_bytes(cached.read_bytes()[:200])
    np.testing.assert_array_equal(use(tmp_path), right)
    np.save(cached, -right)
    np.testing.assert_array_equal(use(tmp_path), -right)
