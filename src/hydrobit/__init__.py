"""Find the rainfall-runoff model of a catchment, and measure it in bits."""

import lazy_loader

# The names are those of __init__.pyi. Each loads on first use, so that --help needs no pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
