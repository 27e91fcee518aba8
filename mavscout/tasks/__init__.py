"""Environments that wrap the autonomy stack, for learning."""
