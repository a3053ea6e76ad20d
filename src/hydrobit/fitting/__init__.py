"""Fitting the parameters of one structure to the calibration period."""
