"""One module for each section of an audit's result."""
