"""Data sets that are held elsewhere: on the server's disk, on S3, at an HTTPS address or in a database."""
