"""The building itself: floors, ceilings, walls, doorways and stairs. Only faces that look into a room are made."""
