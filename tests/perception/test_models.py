"""With real weights, which are downloaded on first use."""

import json
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch
from huggingface_hub import hf_hub_download
from open_clip.tokenizer import HFTokenizer
from safetensors.torch import save_file

from mavscout import open_scene_graph, open_search
from mavscout.core.camera import Camera
from mavscout.core.errors import ModelError
from mavscout.mapping.files import save_map
from mavscout.perception.clip import ClipEncoder
from mavscout.perception.config import CLIP, SIGLIP, PerceptionConfig, load_encoder
from mavscout.perception.encoder import tiling
from mavscout.perception.nouns import nouns
from mavscout.query.concept import concept_of, grounder_of
from mavscout.query.search import Search
from mavscout.scenarios.load import load_scene
from tests.perception.tiny_models import text_embedding
from tests.views import mapped, view

SIGLIP2 = "hf-hub:timm/ViT-B-16-SigLIP2"
TINY = {
    "embed_dim": 16,
    "vision_cfg": {"image_size": 336, "layers": 2, "width": 64, "patch_size": 14},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 1},
}


@pytest.fixture(scope="module")
def bedroom():
    """A generated bed's box, and three frames of it."""
    scene = load_scene("home")
    bed = max((thing.box for thing in scene.instances if thing.label == "bed"), key=lambda box: box.size.prod())
    turns = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    eyes = np.column_stack([bed.centre[:2] - 1.8 * np.c_[np.cos(turns), np.sin(turns)], np.full(60, 1.2)])
    usable = np.flatnonzero(
        scene.rays.visible(eyes, np.tile([*bed.centre[:2], 1.2], (60, 1))) & (scene.proximity.distance(eyes) > 0.2)
    )
    camera = Camera.from_fov(320, 240, np.pi / 2)
    return bed, [view(scene, eyes[n], turns[n], n, camera) for n in usable[[0, len(usable) // 2, -1]]]


@pytest.mark.parametrize("name", [CLIP, SIGLIP, SIGLIP2])
def test_embeddings_are_open_clips_own_and_regions_tell_a_bed_from_the_rest(name, bedroom):
    frame, encoder = bedroom[1][1], load_encoder(PerceptionConfig(model=name))
    model = open_clip.create_model(name).eval()
    picture, preprocess = frame.colour[16:, 48:272], open_clip.get_model_preprocess_cfg(model)
    with torch.inference_mode():
        image = torch.tensor((picture / 255 - preprocess["mean"]) / preprocess["std"]).float().permute(2, 0, 1)
        assert encoder.encode_pictures([picture])[0] @ model.encode_image(image[None], normalize=True)[0].numpy() > 0.98
    on_bed = np.array(frame.labels.names)[frame.labels.instances] == "bed"
    rest, bed = encoder.encode_frame(frame).pool(on_bed.astype(int)) @ encoder.encode_texts(["bed", "wall", "toilet"]).T
    assert bed.argmax() == 0
    assert bed[0] > rest[0]


@pytest.mark.parametrize("name", [SIGLIP, SIGLIP2])
def test_siglips_texts_are_open_clips_own_in_any_language(name):
    files = ["tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
    paths = [hf_hub_download(name.removeprefix("hf-hub:"), file) for file in files]
    tokenize = HFTokenizer(str(Path(paths[0]).parent), context_length=64, clean="canonicalize")
    texts = ["Fire extinguisher!", "红色的灭火器", "卧室里的床。", "Kühlschrank", "a very " * 50 + "long text"]
    model = open_clip.create_model(name).eval()
    own = [text_embedding(model, tokenize, text) for text in texts]
    np.testing.assert_allclose(ClipEncoder(name, (15, 20), fast=False).encode_texts(texts), own, atol=1e-5)


def test_fast_precision_keeps_each_regions_embedding(bedroom):
    frame, regions = bedroom[1][0], tiling((3, 4), (120, 160))
    fast, full = (load_encoder(PerceptionConfig(precision=precision)) for precision in ("fast", "full"))
    cosines = (fast.encode_frame(frame).pool(regions) * full.encode_frame(frame).pool(regions)).sum(1)
    mean, least = (0.985, 0.96) if torch.cpu._is_vnni_supported() else (0.97, 0.94)  # weights of 8 bits, or of 7
    assert cosines.mean() > mean
    assert cosines.min() > least


def test_float16_as_on_cuda_does_not_overflow(bedroom, monkeypatch):
    frame, regions = bedroom[1][0], tiling((2, 2), (120, 160))
    usual = load_encoder(PerceptionConfig(model=SIGLIP, patches=(6, 8), precision="full"))
    monkeypatch.setattr("mavscout.perception.clip.prepare_torch", lambda: ("cpu", torch.float16))
    monkeypatch.setattr("mavscout.perception.dense.can_quantise", lambda blocks: False)
    half = ClipEncoder(SIGLIP, (6, 8))
    assert (half.encode_frame(frame).pool(regions) * usual.encode_frame(frame).pool(regions)).sum(1).min() > 0.999
    assert half.encode_texts(["bed"])[0] @ usual.encode_texts(["bed"])[0] > 0.999


def test_words_name_rooms_or_things():
    encoder = load_encoder(PerceptionConfig())
    texts = "bathroom", "kitchen", "hallway", "bed", "kitchen sink", "elephant"
    assert [concept_of(text, False, encoder).is_room for text in texts] == [True] * 3 + [False] * 3


def test_the_whole_building_is_told_from_rooms_and_things_in_any_language():
    is_building = grounder_of(load_encoder(PerceptionConfig())).is_building
    assert all(map(is_building, ["house", "Haus", "maison", "Wohnung", "房子"]))
    assert not any(map(is_building, ["kitchen", "Küche", "卧室", "box", "doll house", "garage", "Schrank"]))


def test_a_synonym_or_a_kind_is_no_rival_and_a_similar_thing_is():
    encoder = load_encoder(PerceptionConfig())
    allies = {
        text: {nouns()[row] for row in concept_of(text, False, encoder).allies} for text in ("sofa", "chair", "cat")
    }
    assert "couch" in allies["sofa"]
    assert "folding chair" in allies["chair"]
    assert "dog" not in allies["cat"]


def test_a_map_answers_words_and_pictures(bedroom):
    bed, frames = bedroom
    mapper = mapped(frames, "model")
    rows, columns = np.nonzero(np.array(frames[1].labels.names)[frames[1].labels.instances] == "bed")
    for what in (
        "bed",
        "find me a bed",
        "somewhere to sleep",
        "床",
        "wo ist das Bett?",
        frames[1].colour[rows.min() : rows.max(), columns.min() : columns.max()],
    ):
        assert bed.distance(Search(mapper.map, what).findings()[0].position) == 0
    assert Search(mapper.map, "elephant").findings() == []


def test_a_map_has_objects_that_survive_its_file_and_no_score_depends_on_the_threshold(bedroom, tmp_path):
    bed, frames = bedroom
    map = mapped(frames, "model", {"objects": {"sightings": 1}}).map
    assert sum(bool(crops) for crops in map.objects.crops) > 10
    save_map(map, tmp_path / "map.npz")
    usual, lenient = (open_search(tmp_path, "bed", {"perception.threshold": least}) for least in (0.4, 0.02))
    assert [each.to_json() for each in usual.findings()] == [each.to_json() for each in Search(map, "bed").findings()]
    scores = [each.score for each in [*usual.findings(), *usual.guesses()]]
    assert scores == [each.score for each in lenient.findings()][: len(scores)]
    graph = open_scene_graph(tmp_path)
    (listed, *_) = (thing for thing in graph["objects"] if thing["name"].endswith("bed"))
    assert bed.distance(np.array(listed["position"])) < 0.3
    assert graph["rooms"][listed["room"]]["name"] == "bedroom"


def test_the_papers_recipe_runs_sam_and_maskclip(bedroom):
    bed, frames = bedroom
    mapper = mapped(frames[1:2], "model", {"preset": "paper", "segmenter": {"sam_prompts": 3}})
    similarities = Search(mapper.map, "bed").similarities()
    assert mapper.map.encoder == CLIP
    assert 0.2 < similarities.max() < 0.4  # a raw cosine
    assert bed.distance(mapper.map.centroids(similarities == similarities.max())[1][0]) < 0.2


def test_any_vit_loads_from_a_folder_but_never_with_random_weights(tmp_path, bedroom):
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": TINY}))
    with pytest.raises(ModelError, match="cannot load the model"):
        ClipEncoder(f"local-dir:{tmp_path}", (15, 20))
    save_file(open_clip.CLIP(**TINY).state_dict(), tmp_path / "open_clip_model.safetensors")
    features = ClipEncoder(f"local-dir:{tmp_path}", (24, 24)).encode_frame(bedroom[1][0])
    np.testing.assert_allclose(np.linalg.norm(features.pool(np.eye(50, dtype=int)), axis=1), [1, 1], atol=1e-5)


@pytest.mark.parametrize("name", ["ViT-B-16", "no-such/model", "local-dir:no/such/folder"])
def test_a_model_that_cannot_be_loaded_is_an_error(name):
    with pytest.raises(ModelError, match="cannot load the model"):
        ClipEncoder(name, (15, 20))
