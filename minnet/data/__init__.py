"""From files and frames to the arrays that a network trains on."""
