"""Furnished buildings, made from a seed."""

from mavscout.scenarios.scene import Scene

KINDS = ("home", "office")


def generate(kind: str, layout: int) -> Scene:
    raise NotImplementedError
