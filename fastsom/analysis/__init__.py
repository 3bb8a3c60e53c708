"""What a map says about its data, and which map to choose."""
