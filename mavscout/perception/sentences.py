"""A small multilingual sentence model: a BERT whose tokens are averaged. It runs without `transformers`."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import torch
from huggingface_hub import cached_assets_path, hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from mavscout.core.files import replacing
from mavscout.perception.encoder import unit
from mavscout.perception.runtime import loading, prepare_torch

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LAYERS = 12
_HEADS = 12
_MAX_TOKENS = 48
_BATCH = 32


class SentenceEncoder:
    def __init__(self) -> None:
        device, half = prepare_torch()
        self._dtype = half if device == "cpu" else torch.float32
        with loading(MODEL):
            path = _file("model.safetensors")
            self._weights = load_file(path)
            self._tokenizer = Tokenizer.from_file(_file("tokenizer.json"))
        self._revision = path
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        # The table of words is most of the model. It stays mapped from its file, and is cast as it is read.
        self._weights |= {key: value.to(self._dtype) for key, value in self._weights.items() if "encoder." in key}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, 384): unit embeddings."""
        order = np.argsort([len(text) for text in texts])  # texts of like length need little padding
        batches = [order[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        return np.concatenate([self._encode_batch([texts[n] for n in batch]) for batch in batches])[np.argsort(order)]

    def encode_cached(self, texts: Sequence[str]) -> np.ndarray:
        """As `encode`, kept on disk."""
        key = hashlib.sha256(repr((list(texts), self._revision, self._dtype)).encode()).hexdigest()
        with suppress(OSError, ValueError, EOFError):  # not cached yet, or damaged
            return np.load(cached_assets_path("mavscout", "sentences") / f"{key}.npy")
        embeddings = self.encode(texts)
        with suppress(OSError), replacing(cached_assets_path("mavscout", "sentences") / f"{key}.npy") as file:
            np.save(file, embeddings)
        return embeddings

    @torch.inference_mode()
    def _encode_batch(self, texts: list[str]) -> np.ndarray:
        encodings = [self._tokenizer.encode(text) for text in texts]
        length = max(len(encoding) for encoding in encodings)
        ids = torch.tensor([encoding.ids + [0] * (length - len(encoding)) for encoding in encodings])
        is_token = torch.arange(length) < torch.tensor([[len(encoding)] for encoding in encodings])
        words = self._weights["embeddings.word_embeddings.weight"][ids]
        positions = self._weights["embeddings.position_embeddings.weight"][:length]
        segment = self._weights["embeddings.token_type_embeddings.weight"][0]
        tokens = self._normalised(words + positions + segment, "embeddings").to(self._dtype)
        for layer in range(_LAYERS):
            tokens = self._layer(tokens, is_token, f"encoder.layer.{layer}")
        return unit((tokens.float() * is_token[..., None]).sum(1).numpy())

    def _layer(self, tokens: torch.Tensor, is_token: torch.Tensor, name: str) -> torch.Tensor:
        query, key, value = (
            self._linear(tokens, f"{name}.attention.self.{part}").unflatten(-1, (_HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value, is_token[:, None, None])
        attended = self._linear(attended.transpose(1, 2).flatten(2), f"{name}.attention.output.dense")
        tokens = self._normalised(tokens + attended, f"{name}.attention.output")
        hidden = functional.gelu(self._linear(tokens, f"{name}.intermediate.dense"))
        return self._normalised(tokens + self._linear(hidden, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, tokens: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(tokens, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _normalised(self, tokens: torch.Tensor, name: str) -> torch.Tensor:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(tokens, tokens.shape[-1:], scale, shift, eps=1e-12)


def _file(name: str) -> str:
    """A file that was downloaded is read without asking the hub."""
    path = try_to_load_from_cache(MODEL, name)
    return path if isinstance(path, str) else hf_hub_download(MODEL, name)
