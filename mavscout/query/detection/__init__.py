"""Where a map has things of one kind: candidates from its objects and segments, verified and scored."""
