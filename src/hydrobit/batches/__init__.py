"""Many catchments in one run."""
