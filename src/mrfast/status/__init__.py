"""Shows how a job is getting on."""
