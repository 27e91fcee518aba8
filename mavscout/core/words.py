"""How names and queries become comparable labels."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator

from mavscout.core.errors import InputError

MAX_QUERY_LENGTH = 1000
_VENDOR = re.compile(r"^(aws_robomaker_[a-z]+|ikea|sm)_(?=.)")


def label_of(name: str) -> str:
    """A name without case, numbering or a vendor's prefix: `Bed_01_001` is `bed`, `Fire Extinguisher` and
    `FireExtinguisher2` are `fire_extinguisher`."""
    spaced = re.sub(
        r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", unicodedata.normalize("NFKC", name)
    )
    return _VENDOR.sub("", "_".join(re.findall(r"[^\W\d_]+", spaced.casefold())))


def check_query(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise InputError('the query is empty; say what to look for, as in "bed"')
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"the query is longer than the limit of {MAX_QUERY_LENGTH} characters")
    return text.strip()


Words = Annotated[str, AfterValidator(check_query)]
"""A query or a label in a config."""
