"""What the map knows of meaning: segments, the keyframes that show them, and CrossMaps' memory."""
