"""An audit's report, a file per chapter."""
