"""The experiments and figures of Vesanto, Sulkava and Hollmén (2003)."""
