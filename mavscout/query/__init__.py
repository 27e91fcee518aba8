"""From a request to findings: its words, the scene graph, scores."""
