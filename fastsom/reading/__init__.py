"""Data files, from bytes to a frame. What the columns mean is left to `fastsom.data.columns`."""
