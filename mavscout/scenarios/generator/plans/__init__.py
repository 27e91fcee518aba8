"""Floor plans: a programme of rooms, fitted along corridors and joined by doorways."""
