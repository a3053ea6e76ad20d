"""Running a model: the layout of its memory, and the compiled kernels."""
