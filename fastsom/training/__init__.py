"""Training: where a map starts, how its radius shrinks, and the update rules."""
