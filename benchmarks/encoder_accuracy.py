"""What the encoder's fast precision costs, in mAP.

    python benchmarks/encoder_accuracy.py

Each object of three homes gets the mean embedding of its true masks over the keyframes of a flight. Each label then
ranks the objects of all three by cosine.
"""

from collections import defaultdict
from itertools import islice

import numpy as np
from common import flight, print_table

from mavscout.perception.config import PerceptionConfig, load_encoder
from mavscout.perception.encoder import unit
from mavscout.perception.keyframes import KeyframeConfig, KeyframeSelector

HOMES = "apartment-2bed", "apartment-3bed", "house-4bed"
KEYFRAMES, LEAST_SHARE = 40, 0.005


def embed_objects(encoder, keyframes):
    sums = defaultdict(float)
    for home, frame in keyframes:
        instances, regions, pixels = np.unique(frame.labels.instances, return_inverse=True, return_counts=True)
        rows = zip(instances, pixels / regions.size, encoder.encode_frame(frame).pool(regions), strict=True)
        for instance, share, embedding in rows:
            if instance >= 0 and share >= LEAST_SHARE:
                sums[home, instance, frame.labels.names[instance]] += share * embedding
    return np.array([label for *_, label in sums]), unit(np.array(list(sums.values())))


def average_precision(scores, true):
    true = true[np.argsort(-scores)]
    return np.mean((true.cumsum() / np.arange(1, len(true) + 1))[true])


def main():
    keyframes, rows = [], []
    for home in HOMES:
        frames = filter(KeyframeSelector(KeyframeConfig()).accepts, flight(home, perception={"mode": "oracle"}))
        keyframes += [(home, frame) for frame in islice(frames, 0, 2 * KEYFRAMES, 2)]
    for precision in "full", "fast":
        encoder = load_encoder(PerceptionConfig(precision=precision))
        labels, embeddings = embed_objects(encoder, keyframes)
        names = sorted(set(labels) - {"other", "wall", "floor", "ceiling"})
        cosines = encoder.encode_texts(names) @ embeddings.T
        mean = np.mean([average_precision(row, labels == name) for name, row in zip(names, cosines, strict=True)])
        rows.append([precision, len(labels), len(names), f"{mean:.3f}"])
    print_table(["precision", "objects", "labels", "mAP"], rows)


if __name__ == "__main__":
    main()
