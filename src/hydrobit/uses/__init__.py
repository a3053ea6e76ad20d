"""What users call on one catchment."""
