"""Results as HTML pages, and links that open them without a key."""
