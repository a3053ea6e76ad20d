"""A model as stand-alone code, as LaTeX, and behind the Basic Model Interface."""
