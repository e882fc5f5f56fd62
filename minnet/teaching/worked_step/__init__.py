"""One training step with every number: start with `explain`."""
