"""Hadoop Streaming: commands as mappers and reducers. docs/streaming.md says what it covers."""
