"""The search for a structure."""
