"""Groups of units, parted where the rows thin out."""
