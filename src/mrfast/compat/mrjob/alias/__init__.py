"""A folder for the search path."""
