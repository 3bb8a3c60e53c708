"""Watch new data with a map of normal ones."""
