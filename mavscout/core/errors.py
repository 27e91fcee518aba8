"""The errors that a user can cause and mend. The command line prints them as one line and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, option or argument that cannot be used. The message names the cause."""


class ModelError(InputError):
    """A neural network that cannot be loaded."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """The message for a name that is not among `choices`: it suggests the nearest, or lists them all."""
    choices = list(choices)
    near = get_close_matches(name, choices, n=1)
    hint = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(choices)}"
    return f"unknown {kind} {name!r}; {hint}"
