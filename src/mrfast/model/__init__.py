"""What a job is, and the messages about it. Nothing here does a job's work."""
