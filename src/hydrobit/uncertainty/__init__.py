"""Many acceptable models in place of one: GLUE, Pareto fronts and several objectives."""
