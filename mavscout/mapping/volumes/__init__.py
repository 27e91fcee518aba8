"""Sparse voxel volumes: integrating depth into them, merging them, and reading them as meshes, images and grids."""
