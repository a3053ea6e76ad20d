"""Comparing models, and the experiments of the two papers."""
