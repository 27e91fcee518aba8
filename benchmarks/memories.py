"""CrossMaps' two memories and the maps' size, on the maps that `homes.py` made.

python benchmarks/memories.py OUT
"""

import sys
from pathlib import Path

import numpy as np
from common import HOMES, print_table, scene_of

from mavscout.core.robot import Robot
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.truth import Truth
from mavscout.mapping.files import MAP_FILE, load_map
from mavscout.query.search import Search
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.reachable import Reachable

OBJECTS = "bed", "toilet", "sofa", "refrigerator", "fire extinguisher"
FLIGHTS = "bed", "bathroom"


def labelled_heat(map, cells, targets):
    """Rows of a cell's heat for a query, and whether the cell is within 0.1 m of such an object, from above."""
    rows = []
    for text in OBJECTS:
        true = np.zeros(len(cells.points), bool)
        for box in (subject.shape for subject in targets[text]):
            beside = (np.abs(cells.points[:, :2] - box.centre[:2]) <= box.size[:2] / 2 + 0.1).all(1)
            true |= beside & (np.abs(cells.points[:, 2] + 0.9 - box.centre[2]) < 1.3)
        rows.append(np.column_stack([Search(map, text).cell_heat(cells), true]))
    return np.concatenate(rows)


def false_cells(rows, true_cells):
    """Among the hottest cells that hold this many true ones."""
    true = rows[np.argsort(-rows[:, 0]), 1].cumsum()
    return int(np.searchsorted(true, true_cells)) + 1 - true_cells if true[-1] >= true_cells else "out of reach"


def main(out):
    short, long, sizes = [], [], []
    for home in HOMES:
        scene, robot = load_scene(scene_of(home)), Robot()
        reachable = Reachable(scene, scene.start.position, robot.radius + 0.1)
        truth = Truth(scene, reachable, robot.camera.model, EvaluationConfig(target_samples=500))
        targets = {text: truth.target(text) for text in OBJECTS}
        for flight in FLIGHTS:
            map = load_map(folder := Path(out, f"{home}-{flight}"))
            if map.memory:
                short.append(labelled_heat(map, map.memory.short_term, targets))
                long.append(labelled_heat(map, map.memory.long_term, targets))
            else:
                voxels, embeddings = np.count_nonzero(map.volume.arrays()["segments"]), map.segments["sums"]
                amounts = (folder / MAP_FILE).stat().st_size, embeddings.nbytes, voxels * embeddings[0].nbytes
                sizes.append([home, len(embeddings), *(f"{amount / 1e6:.0f}" for amount in amounts)])

    short, long = np.concatenate(short), np.concatenate(long)
    rows = [
        [recall, *(false_cells(rows, int(recall * short[:, 1].sum())) for rows in (short, long))]
        for recall in (0.2, 0.3, 0.4, 0.5)
    ]
    print_table(["recall", "false cells, short-term", "false cells, long-term"], rows)
    print()
    print_table(["home", "segments", "map file, MB", "embeddings, MB", "an embedding a surface voxel, MB"], sizes)


if __name__ == "__main__":
    main(*sys.argv[1:])
