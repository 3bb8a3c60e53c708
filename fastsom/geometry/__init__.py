"""Where the units lie, and how strongly they pull on each other."""
