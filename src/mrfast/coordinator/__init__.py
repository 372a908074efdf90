"""Plans a job, decides which attempts run and count, and commits the output."""
