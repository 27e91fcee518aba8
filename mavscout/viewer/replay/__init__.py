"""A finished run or a mapped recording, played back in the page."""
