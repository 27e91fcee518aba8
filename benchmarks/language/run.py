"""How well maps answer in words: small things, requests as people make them, photographs, and every label.

    python benchmarks/language/run.py OUT --split tuning [STEP ...]

Without steps, all run in order. Scenes and maps in OUT are kept, so it resumes. Each step that asks writes its rows to
OUT/SPLIT/STEP.json. To compare two versions of the package, give each its own OUT and both the same --scenes.
"""

import argparse
from pathlib import Path

import check
import early
import flights
import labels
import nyu
import phrasings
import props
import summary
from splits import SPLITS
from workspace import Workspace

STEPS = {
    "scenes": flights.scatter,
    "check": check.check,
    "fly": flights.fly,
    "props": props.score,
    "requests": phrasings.score,
    "nyu": nyu.score,
    "labels": labels.score,
    "early": early.score,
    "summary": summary.report,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("steps", nargs="*", help=", ".join(STEPS))
    parser.add_argument("--split", choices=SPLITS, required=True)
    parser.add_argument("--scenes", type=Path, help="the folder of both splits' scenes (default: OUT/scenes)")
    parser.add_argument("--props", type=Path, help="a folder of other props, with an absent.yaml; not for requests")
    parser.add_argument("--low", type=float, default=0.1, help="the threshold for curves and calibration; 0 for none")
    parser.add_argument("--resume", action="store_true", help="keep the last run's answers too")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.steps) - set(STEPS):
        parser.error(f"no step {unknown.pop()}; choose from {', '.join(STEPS)}")
    split = SPLITS[arguments.split].with_props(arguments.props) if arguments.props else SPLITS[arguments.split]
    folder = arguments.out / split.name
    folder.mkdir(parents=True, exist_ok=True)
    scenes = (arguments.scenes or arguments.out / "scenes") / split.name
    workspace = Workspace(split, folder, scenes, arguments.low, arguments.resume)
    for step in arguments.steps or STEPS:
        print(f"## {step}\n", flush=True)
        STEPS[step](workspace)


if __name__ == "__main__":
    main()
