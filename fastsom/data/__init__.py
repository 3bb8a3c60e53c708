"""Checked input, and the statistics that a pass over it yields."""
