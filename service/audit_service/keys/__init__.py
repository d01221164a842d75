"""API keys. Each belongs to one project."""
