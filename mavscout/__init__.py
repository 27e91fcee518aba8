"""A simulated drone that explores, maps, and goes for what you ask for in words."""
