import json

import pytest

from mavscout.cli import main
from tests.scenarios.buildings import box, shell, write


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """The arguments of a quick run: one room with a bed, a small camera and true labels."""
    folder = tmp_path_factory.mktemp("chambre à coucher")
    scene = write(folder / "room.glb", wall=shell((4, 4, 2.4)), bed=box((2.2, 0.2, 0), (3.8, 1.2, 0.5)))
    scene.with_suffix(".json").write_text(json.dumps({"start": {"position": [1, 2.5, 1.2], "yaw": 0}}))
    (folder / "quick.yaml").write_text(
        "robot: {camera: {width: 96, height: 72}}\nperception: {mode: oracle}\nevaluation: {scene_samples: 4000}\n"
    )
    return scene, "--config", folder / "quick.yaml"
