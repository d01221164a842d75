"""Chart geometry. Places are percentages and text keeps its size, so a chart fits any width and stays legible."""
