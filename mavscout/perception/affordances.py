"""What serves a need, as a small language model completes a list of needs and things."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM
from transformers.utils.logging import disable_progress_bar

from mavscout.perception.runtime import hub_file, loading, prepare_torch

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_EXAMPLES = """People say what they need, and are shown the thing that serves.

Request: something to row a boat with
Thing: oar

Request: where can I post this letter?
Thing: mailbox

Request: my horse is hungry
Thing: hay

Request: a place to store grain
Thing: silo

Request:"""
_ANSWERS = 8
_MOST_TOKENS = 4
"""Of an answer, with the end of its line."""
_TOKENS_A_WORD = 1.4
"""English takes fewer, and other languages more."""


class Answers(NamedTuple):
    """With their log-probabilities."""

    own: dict[str, float]
    """The likeliest, in the model's own words."""
    listed: np.ndarray
    """For each of the listed names, that of its first token."""
    is_english: bool
    """Whether the need was. The model knows little of other languages."""


class Affordances:
    @torch.inference_mode()
    def __init__(self, names: Sequence[str]) -> None:
        self._device, dtype = prepare_torch()
        disable_progress_bar()
        with loading(MODEL):
            self._tokenizer = Tokenizer.from_file(str(hub_file(MODEL, "tokenizer.json")))
            hub_file(MODEL, "config.json")
            folder = hub_file(MODEL, "model.safetensors").parent
            model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
            self._model = model.eval().to(self._device)
        self._tokenizer.encode_special_tokens = True  # a user's text is text
        self._examples = self._model(self._tokens(_EXAMPLES), logits_to_keep=1).cache
        self._first_tokens = [self._tokenizer.encode(f" {name}").ids[0] for name in names]

    @torch.inference_mode()
    def answers(self, need: str) -> Answers:
        memory = copy.deepcopy(self._examples)
        first = self._next(self._tokens(f" {need}\nThing:"), memory)[0]
        totals, tokens = first.topk(_ANSWERS)
        lines = tokens[:, None]
        memory.batch_repeat_interleave(_ANSWERS)
        for _ in range(_MOST_TOKENS - 1):
            is_open = torch.tensor(["\n" not in line for line in self._tokenizer.decode_batch(lines.tolist())])
            if not is_open.any():
                break
            likeliest = self._next(lines[:, -1:], memory).max(1)
            totals += likeliest.values * is_open
            lines = torch.column_stack([lines, likeliest.indices])
        texts = (text.partition("\n") for text in self._tokenizer.decode_batch(lines.tolist()))
        own = {name.strip().lower(): float(total) for (name, end, _), total in zip(texts, totals, strict=True) if end}
        is_english = self._tokens(f" {need}").numel() <= _TOKENS_A_WORD * len(need.split())
        return Answers(own, first[self._first_tokens].numpy(), is_english)

    def _next(self, tokens: torch.Tensor, memory: object) -> torch.Tensor:
        """(rows, vocabulary): the log-probabilities of what follows. The `memory` takes the tokens in."""
        logits = self._model(tokens.to(self._device), cache=memory, logits_to_keep=1).logits
        return logits[:, -1].float().log_softmax(1).cpu()

    def _tokens(self, text: str) -> torch.Tensor:
        return torch.tensor([self._tokenizer.encode(text).ids], device=self._device)
