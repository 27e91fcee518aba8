import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mavscout
from docs import api, parameters

ROOT = Path(__file__).parents[1]
RELEASED = """
agents:Stop agents:Intent agents:Briefing cli:main config:RunConfig core.errors:InputError core.pose:Pose
core.pose:T_BODY_CAMERA core.robot:CameraConfig core.robot:Command datasets:SequenceConfig datasets:SequenceWriter
datasets:open_footage datasets:open_sequence mapping.files:load_map planner.gain:Gain planner.pilot:Pilot
planner.trajectory:Trajectory planner.views:FrontierSampler planner.views:Viewer runs:map_recording runs:open_search
runs:run scenarios.generator:generate scenarios.load:load_scene scenarios.render:Renderer scenarios.render:View
scenarios.scene:Room scenarios.scene:Scene sweep.runner:run_sweep sweep.spec:read_sweep viewer.film:Film
viewer.live:Live
"""


@pytest.mark.parametrize("writer", [api, parameters])
def test_a_generated_page_is_up_to_date(writer):
    assert Path(writer.__file__).with_suffix(".md").read_text("utf-8") == writer.page(), f"run {writer.__file__}"


def test_every_public_name_has_a_docstring_of_its_own():
    assert "\nNone\n" not in api.page()
    assert set(mavscout.__all__) <= set(dir(mavscout))


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, mavscout; print({'torch', 'numba', 'cv2', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).strip() == "set()"


@pytest.mark.parametrize("name", RELEASED.split())
def test_what_the_first_release_showed_is_still_there(name):
    assert pkgutil.resolve_name(f"mavscout.{name}")


@pytest.mark.parametrize("path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        assert (target := path.parent / (name or path.name)).exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
