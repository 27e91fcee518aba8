"""Recorded sequences as frames."""
