"""How compiled code is built and run."""
