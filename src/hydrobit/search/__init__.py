"""Fitting parameters, evolving structures, choosing among them, and their uncertainty."""
