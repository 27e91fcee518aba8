"""Writes the parameter reference from the configs: python docs/parameters.py."""

import json
from pathlib import Path

from mavscout.config import RunConfig
from mavscout.core.config import Config
from mavscout.datasets import SequenceConfig
from mavscout.slam.mono.config import MonoConfig

HEAD = """# Parameters

Every command takes `--config FILE.yaml` and any number of `--set key.path=value`. Options such as `--seed` win over
settings, and settings over the file. An unknown key is an error that suggests the nearest one.

```yaml
query: bed
noise: {enabled: true}
robot:
  camera: {width: 640, height: 480}
```

`run`, `eval` and `sweep` take all sections but `sequence` and `mono`. `map` takes those, `slam`, `map` and
`perception`, where its keyframes default to a distance and an angle of 0.25 and a novelty of 0. `query` takes
`perception.threshold`, `perception.second_look` and `perception.similarity`.
`python docs/parameters.py` writes this page.
"""


def sections(config, prefix=""):
    values, rows, inner = config.model_dump(mode="json"), [], []
    for name, field in type(config).model_fields.items():
        if isinstance(part := getattr(config, name), Config):
            inner += sections(part, f"{prefix}{name}.")
        else:
            meaning = " ".join(field.description.split()).replace("|", r"\|")
            rows.append(f"| `{name}` | `{json.dumps(values[name])}` | {meaning} |\n")
    title = f"`{prefix[:-1]}`" if prefix else "Top level"
    return [f"\n## {title}\n\n| key | default | meaning |\n| --- | --- | --- |\n{''.join(rows)}", *inner]


def page():
    return "".join(
        [HEAD, *sections(RunConfig()), *sections(SequenceConfig(), "sequence."), *sections(MonoConfig(), "mono.")]
    )


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8")
