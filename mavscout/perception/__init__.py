"""From an image to segments and their embeddings, and from text to an embedding."""
