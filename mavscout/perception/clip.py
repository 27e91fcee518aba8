"""CLIP and SigLIP through open_clip."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import open_clip
import torch
from huggingface_hub import cached_assets_path, hf_hub_download, try_to_load_from_cache
from open_clip.tokenizer import get_clean_fn
from tokenizers import Tokenizer
from torch.overrides import TorchFunctionMode

from mavscout.core.errors import InputError
from mavscout.core.files import replacing
from mavscout.core.frame import Frame
from mavscout.perception.dense import DenseTower, dense_tower
from mavscout.perception.encoder import Features, shares, tiling, unit
from mavscout.perception.runtime import loading, prepare_torch

_PROMPTS = ("a photo of a {}.", "{}")
_PICTURE_PATCHES = 14, 14
_CACHED_FROM = 16
"""Lists of at least this many texts, which are vocabularies, keep their embeddings on disk."""


class ClipEncoder:
    """`name` is open_clip's: `hf-hub:ORG/REPO`, `local-dir:FOLDER` or `ARCHITECTURE/TAG`."""

    def __init__(self, name: str, patches: tuple[int, int], fast: bool = True) -> None:
        self.name = name
        self._device, half = prepare_torch()
        self._dtype = half if fast else torch.float32
        architecture, _, tag = (name, "", "") if ":" in name else name.rpartition("/")
        with loading(name):
            architecture = _on_disk(architecture)
            if (config := open_clip.get_model_config(architecture)) is None:
                raise ValueError(
                    "open_clip has no such model; write hf-hub:ORG/REPO, local-dir:FOLDER or ARCHITECTURE/TAG"
                )
            model = _load(architecture, tag)
            self._tokenize = _tokenizer(architecture, config["text_cfg"])
        self.dimensions: int = config["embed_dim"]
        self.sharpness = float(model.logit_scale.detach().exp())
        self._model = model.eval().requires_grad_(False).to(self._device)
        self._tower = dense_tower(model.visual, name, quantise=fast)
        model.visual.to(self._dtype)  # the text tower is seldom used, so it stays as it is, and is cast as it runs
        self._patches = patches
        preprocess = open_clip.get_model_preprocess_cfg(model)
        self._mean, self._deviation = (255 * np.array(preprocess[key], np.float32) for key in ("mean", "std"))

    @torch.inference_mode()
    def encode_frame(self, frame: Frame) -> Features:
        if frame.colour is None:
            raise InputError("the model needs frames with colour")
        rows, columns = self._patches
        patches = (columns, rows) if frame.camera.height > frame.camera.width and rows < columns else (rows, columns)
        return _PatchFeatures(self._tower, patches, self._tower.encode(self._image(frame.colour, patches)))

    @torch.inference_mode()
    def encode_picture(self, picture: np.ndarray) -> np.ndarray:
        """It keeps its proportions, between grey bars."""
        down, across = max(picture.shape[:2]) - np.array(picture.shape[:2])
        bars = (down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)
        image = self._image(np.pad(picture, bars, constant_values=128), _PICTURE_PATCHES)
        return unit(self._tower.embed(image).float().cpu().numpy())

    def _image(self, picture: np.ndarray, patches: tuple[int, int]) -> torch.Tensor:
        size = patches[1] * self._tower.patch, patches[0] * self._tower.patch
        interpolation = cv2.INTER_AREA if picture.shape[1] >= size[0] else cv2.INTER_CUBIC
        image = (cv2.resize(picture, size, interpolation=interpolation) - self._mean) / self._deviation
        return torch.from_numpy(image).permute(2, 0, 1)[None].to(self._device, self._dtype)

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        if len(texts) < _CACHED_FROM:
            return np.array([self._encode_text(text) for text in texts])
        # Some of each parameter stands for the weights, which may change under the same name.
        sample = [parameter.flatten()[:4].tolist() for parameter in self._model.parameters()]
        key = hashlib.sha256(repr((list(texts), self.name, self._device, self._dtype, sample)).encode()).hexdigest()
        path = cached_assets_path("mavscout", "texts") / f"{key}.npy"
        if not path.is_file():
            embeddings = [self._encode_text(text) for text in texts]
            with replacing(path) as file:
                np.save(file, embeddings)
        return np.load(path)

    def _encode_text(self, text: str) -> np.ndarray:
        tokens = self._tokenize([prompt.format(text.replace("_", " ")) for prompt in _PROMPTS])
        with torch.inference_mode(), torch.autocast(self._device, self._dtype, self._dtype != torch.float32):
            return unit(unit(self._model.encode_text(tokens.to(self._device)).float().cpu().numpy()).mean(0))


@dataclass
class _PatchFeatures:
    tower: DenseTower
    patches: tuple[int, int]
    tokens: torch.Tensor

    @torch.inference_mode()
    def pool(self, regions: np.ndarray) -> np.ndarray:
        patch_of_pixel = tiling(self.patches, regions.shape)
        weights = torch.from_numpy(shares(regions, patch_of_pixel, len(self.tokens))).to(self.tokens.device)
        return unit(self.tower.pool(self.tokens, weights).float().cpu().numpy())


def _on_disk(architecture: str) -> str:
    """A downloaded model is read from its folder, so that a run neither waits for the hub nor changes with it."""
    if (repository := architecture.removeprefix("hf-hub:")) != architecture:
        config = _downloaded(repository, "open_clip_config.json")
        if config and _downloaded(repository, "open_clip_model.safetensors"):
            return f"local-dir:{config.parent}"
    return architecture


def _downloaded(repository: str, name: str) -> Path | None:
    path = try_to_load_from_cache(repository, name)
    return Path(path) if isinstance(path, str) else None


def _load(architecture: str, tag: str) -> Any:
    with _InPlace():
        # Without `require_pretrained`, open_clip answers a failed download with random weights.
        return open_clip.create_model(architecture, tag or None, require_pretrained=True)


class _InPlace(TorchFunctionMode):
    """Parameters are not drawn at random, and become the checkpoint's own tensors, which are mapped from its file.

    Filling them twice would take seconds, and a gigabyte in each process of a sweep.
    """

    _SKIPPED = frozenset({"uniform_", "normal_", "kaiming_uniform_", "erfinv_", "mul_", "add_", "clamp_"})

    def __torch_function__(self, func: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        kwargs = kwargs or {}
        tensor = args[0] if args else kwargs.get("tensor")
        if isinstance(tensor, torch.nn.Parameter):
            if func.__name__ == "copy_":
                tensor.data = args[1].to(tensor.dtype).reshape(tensor.shape)
            if func.__name__ == "copy_" or func.__name__ in self._SKIPPED:
                return tensor
        return func(*args, **kwargs)


def _tokenizer(architecture: str, text: dict) -> Callable[[list[str]], torch.Tensor]:
    """open_clip reads a hub tokenizer through `transformers`, which fails on repositories without a config.json."""
    if not (source := text.get("hf_tokenizer_name")):
        return open_clip.get_tokenizer(architecture)
    own = Path(architecture.removeprefix("local-dir:"), "tokenizer.json")
    path = own if own.is_file() else _downloaded(source, own.name) or hf_hub_download(source, own.name)
    tokenizer, length = Tokenizer.from_file(str(path)), text["context_length"]
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=(tokenizer.padding or {"pad_id": 1})["pad_id"])
    clean = get_clean_fn(text.get("tokenizer_kwargs", {}).get("clean", "whitespace"))
    return lambda texts: torch.tensor([tokenizer.encode(clean(text)).ids for text in texts])
