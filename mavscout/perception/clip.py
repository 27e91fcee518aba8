"""CLIP and SigLIP through open_clip."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import open_clip
import torch
from huggingface_hub import cached_assets_path
from open_clip.tokenizer import get_clean_fn
from tokenizers import Tokenizer
from torch.overrides import TorchFunctionMode

from mavscout.core.cores import usable_cores
from mavscout.core.errors import InputError
from mavscout.core.files import replacing
from mavscout.core.frame import Frame
from mavscout.perception.dense import DenseTower, dense_tower
from mavscout.perception.encoder import Features, shares, tiling, unit
from mavscout.perception.runtime import downloaded, hub_file, loading, prepare_torch

_PROMPT = "a photo of a {}."
_TEXT_BATCH = 8
_BATCH = 4
"""Pictures of full size in a pass. With more, their tokens would no longer stay in the cache."""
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
            source = _on_disk(architecture)
            if (config := open_clip.get_model_config(source)) is None:
                raise ValueError(
                    "open_clip has no such model; write hf-hub:ORG/REPO, local-dir:FOLDER or ARCHITECTURE/TAG"
                )
            model = _load(source, tag).eval().requires_grad_(False)
            self._tokenize = _tokenizer(architecture, source, config.get("text_cfg") or config["multimodal_cfg"])
            self._model = model.to(self._device)
            self._tower = dense_tower(model.visual, name, quantise=fast)
            model.visual.to(self._dtype)
            for layer in model.modules():  # the text tower's table of tokens is large, and stays in its file
                if isinstance(layer, torch.nn.Linear):
                    layer.to(self._dtype)
            self._fingerprint = self._encode_texts(["A bed, 1"])[
                0
            ].tolist()  # of the tokenizer, the layers and their weights
        self.dimensions = len(self._fingerprint)
        self.sharpness = float(model.logit_scale.detach().exp())
        self._patches = patches
        preprocess = open_clip.get_model_preprocess_cfg(model)
        self._mean, self._deviation = (255 * np.array(preprocess[key], np.float32) for key in ("mean", "std"))

    @torch.inference_mode()
    def encode_frame(self, frame: Frame) -> Features:
        if frame.colour is None:
            raise InputError("the model needs frames with colour")
        rows, columns = self._patches
        patches = (columns, rows) if frame.camera.height > frame.camera.width and rows < columns else (rows, columns)
        size = patches[0] * self._tower.patch, patches[1] * self._tower.patch
        return _PatchFeatures(self._tower, patches, self._tower.encode(self._image(frame.colour, size)))

    @torch.inference_mode()
    def encode_pictures(self, pictures: Sequence[np.ndarray], scale: float = 1.0) -> np.ndarray:
        """Each keeps its proportions between grey bars."""
        height, width = (max(round(scale * side), self._tower.patch) for side in self._tower.size)
        batch = max(int(_BATCH / scale**2), 1)
        embeddings = [np.zeros((0, self.dimensions), np.float32)]
        for first in range(0, len(pictures), batch):
            images = [self._image(_square(picture), (height, width)) for picture in pictures[first : first + batch]]
            embeddings.append(self._tower.embed(torch.cat(images)).float().cpu().numpy())
        return unit(np.concatenate(embeddings))

    def _image(self, picture: np.ndarray, size: tuple[int, int]) -> torch.Tensor:
        """The model's input, of (height, width) pixels."""
        height, width = size
        interpolation = cv2.INTER_AREA if picture.shape[1] >= width else cv2.INTER_CUBIC
        image = (cv2.resize(picture, (width, height), interpolation=interpolation) - self._mean) / self._deviation
        return torch.from_numpy(image).permute(2, 0, 1)[None].to(self._device, self._dtype)

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        is_vocabulary = len(texts) >= _CACHED_FROM
        if is_vocabulary:
            with suppress(OSError, ValueError, EOFError):  # not cached yet, or damaged
                return np.load(self._cache_file(texts))
        batches = [texts[first : first + _TEXT_BATCH] for first in range(0, len(texts), _TEXT_BATCH)]
        with ThreadPoolExecutor(usable_cores()) as threads:
            embeddings = np.concatenate(list(threads.map(self._encode_texts, batches)))
        if is_vocabulary:
            with suppress(OSError), replacing(self._cache_file(texts)) as file:  # a cache may be read-only, or full
                np.save(file, embeddings)
        return embeddings

    def _cache_file(self, texts: Sequence[str]) -> Path:
        key = hashlib.sha256(repr((list(texts), self.name, self._fingerprint)).encode()).hexdigest()
        return cached_assets_path("mavscout", "texts") / f"{key}.npy"

    def _encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        tokens = self._tokenize([_PROMPT.format(text.replace("_", " ")) for text in texts])
        with torch.inference_mode(), torch.autocast(self._device, self._dtype, self._dtype != torch.float32):
            return unit(self._model.encode_text(tokens.to(self._device)).float().cpu().numpy())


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


def _square(picture: np.ndarray) -> np.ndarray:
    down, across = max(picture.shape[:2]) - np.array(picture.shape[:2])
    bars = (down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)
    return np.pad(picture, bars, constant_values=128)


def _on_disk(architecture: str) -> str:
    """A downloaded model is read from its folder, so that a run neither waits for the hub nor changes with it."""
    if (repository := architecture.removeprefix("hf-hub:")) != architecture:
        config = downloaded(repository, "open_clip_config.json")
        if config and downloaded(repository, "open_clip_model.safetensors"):
            return f"local-dir:{config.parent}"
    return architecture


def _load(architecture: str, tag: str) -> Any:
    # A tag knows the activation that its weights were trained with. On a mismatch open_clip only warns.
    is_quick = open_clip.get_pretrained_cfg(architecture, tag).get("quick_gelu", False)
    with _InPlace():
        # Without `require_pretrained`, open_clip answers a failed download with random weights.
        return open_clip.create_model(architecture, tag or None, force_quick_gelu=is_quick, require_pretrained=True)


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


def _tokenizer(architecture: str, source: str, text: dict) -> Callable[[list[str]], torch.Tensor]:
    """open_clip's own, but for SigLIP's. `source` is where `architecture` is read from, and `text` its `text_cfg`."""
    if not (repository := text.get("hf_tokenizer_name")):
        return open_clip.get_tokenizer(source)
    is_plain = text.get("tokenizer_kwargs") == {"clean": "canonicalize"} and not text.get("tokenizer_mode")
    if is_plain and repository.startswith("timm/") and "SigLIP" in repository:
        own = Path(source.removeprefix("local-dir:"), "tokenizer.json")
        path = own if own.is_file() else hub_file(repository, own.name)
        return _siglip_tokenizer(path, text["context_length"])
    return open_clip.get_tokenizer(architecture)


def _siglip_tokenizer(path: Path, length: int) -> Callable[[list[str]], torch.Tensor]:
    """open_clip reads it through `transformers`, which fails on a repository without a config.json."""
    tokenizer = Tokenizer.from_file(str(path))
    is_gemmas = tokenizer.token_to_id("<eos>") is not None  # SigLIP 2 has Gemma's vocabulary, and SigLIP has T5's
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id("<pad>" if is_gemmas else "</s>"))
    tokenizer.enable_truncation(length)
    clean = get_clean_fn("canonicalize")
    return lambda texts: torch.tensor([tokenizer.encode(clean(text)).ids for text in texts])
