"""The analyst's commands. Each calls the HTTP API, of a server or of the service inside this process."""
