"""Scripts that run in a simulator's own Python. They import nothing from mavscout, only each other."""
