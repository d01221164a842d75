"""A study's report, a file per kind of study."""
