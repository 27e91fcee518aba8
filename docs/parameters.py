"""Writes the parameter reference from the configs: python docs/parameters.py."""

import json
from pathlib import Path

from mavscout.autonomy.mission import MAX_QUERIES
from mavscout.config import RunConfig
from mavscout.core import camera
from mavscout.core.config import Config
from mavscout.core.settings import MAX_CONFIG_BYTES
from mavscout.core.words import MAX_QUERY_LENGTH
from mavscout.datasets import SequenceConfig
from mavscout.mapping.config import MAX_VOXELS_IN_RANGE
from mavscout.mapping.volumes.grid import MAX_VOXELS
from mavscout.planner.config import MAX_BUBBLE, MAX_VOXELS_IN_CLEARANCE
from mavscout.scenarios.formats import assets
from mavscout.scenarios.formats.sdf.elements import MAX_SDF_BYTES
from mavscout.scenarios.formats.sdf.models import MAX_DEPTH, MAX_MODELS
from mavscout.scenarios.generator.plans.programmes import AREAS
from mavscout.scenarios.placement import MAX_HEIGHT, MAX_SIZE
from mavscout.scenarios.reachable import CELL, MAX_CELLS
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.estimator import MAX_KEYFRAMES
from mavscout.sweep.spec import MAX_ARMS, MAX_ROWS

HEAD = """# Parameters

Every command takes `--config FILE.yaml` and any number of `--set key.path=value`. Options such as `--seed` win over
settings, and settings over the file. An unknown key is an error that suggests the nearest one.

```yaml
query: bed
noise: {enabled: true}
robot:
  camera: {width: 640, height: 480}
```

`run`, `eval`, `scene` and `sweep` take all sections but `sequence` and `mono`. `map` takes those two, `slam`, `map` and
`perception`, where its keyframes default to a distance and an angle of 0.25 and a novelty of 0, and
`objects.sightings` to 1. `query` and `view` take
`perception.threshold`, `perception.second_look` and `perception.similarity`.
A value outside its range, or past one of the [other limits](#other-limits), is refused with a message that names
the limit. `python docs/parameters.py` writes this page.
"""
LIMITS = {
    "a depth image": f"{camera.MAX_SIDE} pixels a side; {camera.MIN_FOV} to {camera.MAX_FOV} rad across and down",
    "the camera's range": f"{MAX_VOXELS_IN_RANGE} voxels",
    "`robot.radius` + `planner.margin`": f"{MAX_VOXELS_IN_CLEARANCE} voxels, and at least one",
    "unseen space that take-off must trust, which a narrow camera widens": f"{MAX_BUBBLE} m",
    "the box of a flight's scene, or of a map that is asked for a room": f"{MAX_VOXELS:,} voxels",
    "a query; a mission's `also`, `then` or `changes`": f"{MAX_QUERY_LENGTH} characters; {MAX_QUERIES} entries",
    "a sweep": f"{MAX_ROWS:,} rows; {MAX_ARMS} agents times swept settings",
    "a config or a sweep's file": f"{MAX_CONFIG_BYTES >> 20} MiB",
    "a scene, after cutting": f"{MAX_SIZE:.0f} m across, {MAX_HEIGHT:.0f} m high and {MAX_CELLS * CELL**3:,.0f} m³",
    "a generated building": " and ".join(f"{low:.0f} to {high:.0f} m² for `{k}`" for k, (low, high) in AREAS.items()),
    "a mesh file; an SDF file": f"{assets.MAX_FILE_BYTES >> 30} GiB; {MAX_SDF_BYTES >> 20} MiB",
    "triangles, counting every copy": f"{assets.MAX_TRIANGLES:,}",
    "nodes in a glTF or DAE file, counting every copy": f"{assets.MAX_NODES:,}",
    "models in a Gazebo world": f"{MAX_MODELS:,}, nested {MAX_DEPTH} deep",
    "a texture": f"reduced to {assets.MAX_TEXTURE_SIDE} pixels a side",
    "a plain video": f"{MAX_KEYFRAMES} keyframes, which shows only on reaching them",
}
SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def allowed(field):
    rules = [(key, rule) for key in SIGNS for rule in field.metadata if hasattr(rule, key)]
    return ", ".join(f"{SIGNS[key]} {getattr(rule, key):.10g}" for key, rule in rules)


def sections(config, prefix=""):
    values, rows, inner = config.model_dump(mode="json"), [], []
    for name, field in type(config).model_fields.items():
        if isinstance(part := getattr(config, name), Config):
            inner += sections(part, f"{prefix}{name}.")
        else:
            meaning = " ".join(field.description.split()).replace("|", r"\|")
            rows.append(f"| `{name}` | `{json.dumps(values[name])}` | {allowed(field)} | {meaning} |\n")
    title = f"`{prefix[:-1]}`" if prefix else "Top level"
    return [f"\n## {title}\n\n| key | default | range | meaning |\n| --- | --- | --- | --- |\n{''.join(rows)}", *inner]


def page():
    keys = [*sections(RunConfig()), *sections(SequenceConfig(), "sequence."), *sections(MonoConfig(), "mono.")]
    limits = [f"| {what} | {limit} |\n" for what, limit in LIMITS.items()]
    return "".join([HEAD, *keys, "\n## Other limits\n\n| what | limit |\n| --- | --- |\n", *limits])


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8")
