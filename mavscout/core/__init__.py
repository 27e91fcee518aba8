"""Types that every layer shares: poses, cameras, frames, meshes, configs and errors."""
