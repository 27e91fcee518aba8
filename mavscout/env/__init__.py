"""The Gymnasium environment, the simulator behind it, and its sensors."""
