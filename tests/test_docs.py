import re
from pathlib import Path

import pytest

from docs.parameters import page

ROOT = Path(__file__).parents[1]


def test_the_parameter_reference_is_up_to_date():
    assert (ROOT / "docs" / "parameters.md").read_text("utf-8") == page(), "run python docs/parameters.py"


@pytest.mark.parametrize("path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
