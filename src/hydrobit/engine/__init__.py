"""Formula to machine code, the implicit solver, and running a model."""
