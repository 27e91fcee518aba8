import json

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from mavscout.cli.scene import scene
from mavscout.core.errors import InputError
from tests.scenarios.buildings import box, shell, write


@pytest.fixture
def show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bed = box((1, 1, 0), (3, 2, 0.5))
    bed.visual.vertex_colors = (255, 0, 0, 255)
    write(tmp_path / "my flat.glb", wall=shell(), Bed_1=bed)
    app = typer.Typer()
    app.command()(scene)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_it_prints_the_facts_and_draws_under_the_ceiling(show):
    output = show("my flat.glb").stdout
    assert "8.00 x 7.00 x 2.50 m" in output
    assert "bed, wall" in output
    red, green, _ = np.asarray(Image.open("my flat-plan.png").convert("RGB"), int).T
    columns, rows = np.nonzero((red > 150) & (green < 30))
    assert len(rows) > 0.01 * red.size
    assert columns.mean() < red.shape[0] / 2 < rows.mean() * red.shape[0] / red.shape[1], (
        "the bed is at the bottom left"
    )


def test_json_and_a_start_in_a_wall(show):
    shown = json.loads(show("my flat.glb", "--json", "--scale", "2", "--set", "start={position: [0, 1, 1]}").stdout)
    assert (shown["size"], shown["labels"]) == ([16, 14, 5], {"bed": 1, "wall": 1})
    assert "inside a wall" in shown["warnings"][0]


def test_no_picture_is_overwritten_unasked(show, tmp_path):
    (tmp_path / "home-3-plan.png").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        show("home:3", "--out", "home-3-plan.png")
    assert "bathroom" in show("home:3").stdout
    assert (tmp_path / "home-3-plan.png").read_text() == "mine"
    assert (tmp_path / "home-3-plan-2.png").exists()


def test_force_replaces_an_earlier_plan_and_no_other_picture(show, tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "texture.png")
    with pytest.raises(InputError, match="not an earlier plan"):
        show("my flat.glb", "--out", "texture.png", "--force")
    assert Image.open(tmp_path / "texture.png").size == (4, 4)
    show("my flat.glb", "--out", "plan.png")
    first = (tmp_path / "plan.png").read_bytes()
    with pytest.raises(InputError, match="add --force"):
        show("my flat.glb", "--out", "plan.png")
    show("my flat.glb", "--scale", "2", "--out", "plan.png", "--force")
    assert (tmp_path / "plan.png").read_bytes() != first
