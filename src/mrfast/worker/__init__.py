"""Runs one attempt of a task: from splits or runs, through the user's functions, to files."""
