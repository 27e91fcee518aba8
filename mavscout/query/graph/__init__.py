"""The scene graph: a building's storeys and rooms, and what is in them."""
