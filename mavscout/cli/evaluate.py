"""`mavscout eval`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mavscout.cli.options import ConfigFile, Json, Scale, Settings, Target, Up, print_table


def evaluate(
    mesh: Annotated[Path, Argument(help="A mesh in the world frame; or a map's folder, to score its language too.")],
    truth: Annotated[str, Option(metavar="SCENE", help="The scene that it should match.")],
    target: Target = None,
    up: Up = None,
    scale: Scale = None,
    as_json: Json = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Score a mesh against a scene: completeness and RMSE."""
    from mavscout.config import RunConfig
    from mavscout.core.settings import gather
    from mavscout.evaluation.meshes import evaluate_map, evaluate_mesh
    from mavscout.mapping.files import load_map
    from mavscout.report.figures import metric_rows
    from mavscout.scenarios.mesh_files import read_mesh

    parsed = RunConfig.parse(gather(config, settings or [], {"scene": truth, "up": up, "scale": scale}))
    target = target or parsed.target
    if mesh.is_dir() or mesh.suffix == ".npz":
        score = evaluate_map(load_map(mesh), parsed, parsed.evaluation, target)
    else:
        score = evaluate_mesh(read_mesh(mesh), parsed, parsed.evaluation, target)._asdict()
    if as_json:
        print(json.dumps(score))
    else:
        print_table(metric_rows({target or "whole scene": score}))
