"""Models of things. Each stands on z = 0, is centred on x = 0 and faces +y; if it belongs at a wall, that is y = 0."""
