"""The page in the browser: its server, its 3D viewport and its panels."""
