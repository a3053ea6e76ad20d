"""Files, units and time axis to one checked Record."""
