import pytest

from mavscout.core.words import label_of


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("bed.039", "bed"),
        ("Bed_01_001", "bed"),
        ("aws_robomaker_residential_Bed_01", "bed"),
        (" Fire  Extinguisher ", "fire_extinguisher"),
        ("FireExtinguisher2", "fire_extinguisher"),
        ("TV", "tv"),
        ("TVCabinet_01", "tv_cabinet"),
        ("Canape\u0301", "canap\u00e9"),
    ],
)
def test_labels_have_no_case_number_or_vendor(name, label):
    assert label_of(name) == label
