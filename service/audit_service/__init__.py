"""The HTTP API, the database and the stored files."""
