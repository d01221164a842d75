"""The types that cross the engine's border. They load no numeric library."""
