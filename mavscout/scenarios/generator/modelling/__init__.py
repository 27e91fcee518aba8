"""What everything is made of: shapes, textures and materials."""
