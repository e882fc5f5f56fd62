"""Gradients against finite differences: start with `gradcheck`."""
