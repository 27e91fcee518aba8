"""Scenes: loaded from files or generated from a seed."""
