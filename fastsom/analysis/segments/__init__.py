"""Groups of units, found from the links between near rows. ``docs/segments.md`` has the method."""
