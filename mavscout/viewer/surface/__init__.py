"""The map's mesh, prepared for display: tiled, decimated, and cut to one storey."""
