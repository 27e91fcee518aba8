"""How names and queries become comparable labels."""

import re
import unicodedata

_VENDOR = re.compile(r"^(aws_robomaker_[a-z]+|ikea|sm)_(?=.)")


def label_of(name: str) -> str:
    """A name without case, numbering or a vendor's prefix: `Bed_01_001` is `bed`, `Fire Extinguisher` and
    `FireExtinguisher2` are `fire_extinguisher`."""
    spaced = re.sub(
        r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", unicodedata.normalize("NFKC", name)
    )
    return _VENDOR.sub("", "_".join(re.findall(r"[^\W\d_]+", spaced.casefold())))
