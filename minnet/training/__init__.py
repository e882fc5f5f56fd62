"""Epochs, stopping, history and checkpoints, on either engine."""
