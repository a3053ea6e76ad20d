"""Flux laws, elements, the tree and its text form, and the named models."""
