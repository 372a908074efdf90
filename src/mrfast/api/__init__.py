"""`run`, `Job` and `Result`."""
