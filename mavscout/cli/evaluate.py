"""`mavscout eval`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mavscout.cli.options import ConfigFile, Json, Settings, Target, print_table


def evaluate(
    mesh: Annotated[Path, Argument(help="The reconstruction: PLY, OBJ or STL in the world frame, or glTF.")],
    truth: Annotated[str, Option(metavar="SCENE", help="The scene that it should match.")],
    target: Target = None,
    as_json: Json = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Score a mesh against a scene: completeness and RMSE."""
    from mavscout.config import RunConfig, gather
    from mavscout.evaluation.meshes import evaluate_mesh
    from mavscout.report.figures import metric_rows
    from mavscout.scenarios.mesh_files import read_mesh

    parsed = RunConfig.parse(gather(config, settings or [], {"scene": truth}))
    score = evaluate_mesh(read_mesh(mesh), parsed, parsed.evaluation, target)._asdict()
    if as_json:
        print(json.dumps(score))
    else:
        print_table(metric_rows({target or "whole scene": score}))
