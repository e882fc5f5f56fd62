"""All that writes a folder of results: train, evaluate, compare and `experiments`."""
