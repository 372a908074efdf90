"""Front ends for existing jobs: mrjob and Hadoop Streaming, and what the two have in common."""
