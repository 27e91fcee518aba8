"""Class-agnostic objects: where each is, and the pictures that show it best."""
