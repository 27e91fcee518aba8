import re
from pathlib import Path

import pytest

from docs.parameters import page

ROOT = Path(__file__).parents[1]


def test_the_parameter_reference_is_up_to_date():
    assert (ROOT / "docs" / "parameters.md").read_text("utf-8") == page(), "run python docs/parameters.py"


@pytest.mark.parametrize("path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        assert (target := path.parent / (name or path.name)).exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
