"""Find what is wrong with a map, and mend it. This goes beyond the paper: see the docs."""
