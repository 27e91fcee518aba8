import numpy as np
import pytest

from mavscout.perception.encoder import unit
from mavscout.perception.evidence import Evidence, EvidenceConfig, range_confidence, side_bits

A, B = np.eye(2, 4, dtype=np.float32)
PAPER = EvidenceConfig(conflict=0.15, enough=50, cap=50, half_life=120)


def fused(views, config=PAPER):
    """One row, from (embedding, amount, side, time)."""
    evidence = Evidence(config, 4)
    evidence.extend(1)
    for embedding, amount, side, time in views:
        evidence.add(
            np.zeros(1, int), np.zeros(1, int), np.array([amount]), np.uint8([1 << side]), embedding[None], time
        )
    return evidence


def test_without_confidences_it_is_the_papers_weighted_mean():
    rng = np.random.default_rng(0)
    embeddings, pixels = unit(rng.normal(size=(9, 4))).astype(np.float32), rng.uniform(1, 100, 9)
    views = [(embedding, count, 0, 0) for embedding, count in zip(embeddings, pixels, strict=True)]
    evidence = fused(views, EvidenceConfig(conflict=-1, enough=1))
    np.testing.assert_allclose(
        evidence["sums"][0] / evidence["weights"][0], np.average(embeddings, 0, pixels), atol=1e-5
    )


def test_the_confidences_follow_crossmaps_formulas():
    evidence = fused([(A, 10, 0, 0), (B, 10, 2, 0)])
    gated = 10 * (0.05 + 0.95 / 1.15**2)
    coherence = ((np.hypot(10, gated) / (10 + gated) - 0.15) / 0.85) ** 1.5
    assert evidence.coherence()[0] == pytest.approx(coherence, rel=1e-5)
    assert evidence.confidence(0)[0] == pytest.approx((10 + gated) / 50 * coherence * (1 + 0.7 * 2 / 8), rel=1e-5)
    assert evidence.confidence(120)[0] == pytest.approx(evidence.confidence(0)[0] / 2)
    np.testing.assert_allclose(range_confidence(np.array([0, 2.5, 99])), [0.86, 0.86 / np.e, 0.02])
    assert side_bits(np.array([[1, 0, 0], [0, 1, 5], [1, -1, 0]])).tolist() == [1, 4, 128]


def test_conflict_still_shows_after_capping_and_fading():
    evidence = fused([(embedding, 30, 0, 5 * step) for step, embedding in enumerate([A, B] * 20)])
    assert evidence["weights"][0] == pytest.approx(50)
    assert evidence.coherence()[0] < 0.65
    assert fused([(A, 30, 0, 5 * step) for step in range(40)]).coherence()[0] == pytest.approx(1, abs=1e-5)
