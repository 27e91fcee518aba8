"""The time to score 100,000 segments for a query whose text is embedded, and to list a real map's findings.

python benchmarks/queries.py RUN_FOLDER
"""

import sys
from time import perf_counter

import numpy as np
from common import print_table

from mavscout.mapping.files import load_map
from mavscout.mapping.map import Map
from mavscout.query.search import Search

SEGMENTS = 100_000
TEXTS = "bed", "toilet", "sofa", "refrigerator", "plant", "chair", "bathroom", "kitchen", "elephant"


def milliseconds(work):
    started = perf_counter()
    work()
    return 1000 * (perf_counter() - started)


def main(folder):
    real = load_map(folder)
    large = Map(real.config, real.perception)
    rows = np.arange(SEGMENTS) % len(real.segments)
    large.segments.restore({name: column[rows] for name, column in real.segments.arrays().items()})
    first = milliseconds(Search(large, "table").similarities)
    later = [milliseconds(Search(large, text).similarities) for text in TEXTS]
    Search(real, "table").findings()
    Search(real, "bedroom").findings()
    found = [milliseconds(Search(real, text).findings) for text in TEXTS]
    table = [
        [f"{SEGMENTS:,} segments: the first query of a map", f"{first:.0f}"],
        [f"{SEGMENTS:,} segments: each later query", f"{np.median(later):.0f}"],
        [
            f"findings in {len(real.segments):,} segments, second looks included",
            f"{min(found):.0f} to {max(found):.0f}",
        ],
    ]
    print_table(["work", "ms"], table)


if __name__ == "__main__":
    main(*sys.argv[1:])
