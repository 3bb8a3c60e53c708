"""Plans for the winner search: what the kernels are given, and which method runs."""
