"""A fit's result: its ensemble, scores, checks and folder."""
