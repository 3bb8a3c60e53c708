"""The pass over the data, one module per kind of array."""
