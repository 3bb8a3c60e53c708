"""Find the grid, radius and start that suit the data."""
