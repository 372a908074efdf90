"""Reads the user's functions, and turns those that it understands into programs for the VM."""
