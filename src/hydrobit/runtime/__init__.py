"""Files, checkpoints, progress, and the runner that spreads work over cores and machines."""
