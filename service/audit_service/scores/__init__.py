"""Target lists: a table scored by one candidate of an audit."""
