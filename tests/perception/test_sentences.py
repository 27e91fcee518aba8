"""With real weights, which are downloaded on first use."""

import numpy as np
import pytest
import torch

from mavscout.perception.encoder import unit
from mavscout.perception.sentences import MODEL, SentenceEncoder, _file


def test_embeddings_in_a_padded_batch_are_those_of_the_reference_model():
    transformers = pytest.importorskip("transformers")
    texts = ["a long sentence about somewhere to put a coat", "cat", "可以坐的东西"]
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=_file("tokenizer.json"))
    model = transformers.AutoModel.from_pretrained(MODEL).eval()
    with torch.inference_mode():
        expected = [model(torch.tensor([tokenizer.encode(text)])).last_hidden_state[0].mean(0) for text in texts]
    assert (SentenceEncoder().encode(texts) * unit(np.array(expected))).sum(1) == pytest.approx(1, abs=1e-3)
