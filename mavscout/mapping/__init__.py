"""The map: occupancy submaps with language segments, and what is derived from them."""
