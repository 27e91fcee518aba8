"""Choosing furniture for each room, and finding a place for it."""
