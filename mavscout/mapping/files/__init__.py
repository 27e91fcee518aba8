"""A map on the disk: its own format, and those of other tools."""

from mavscout.mapping.files.npz import FORMAT, MAP_FILE, load_map, save_map

__all__ = ["FORMAT", "MAP_FILE", "load_map", "save_map"]
