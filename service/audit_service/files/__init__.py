"""Uploads, snapshots, models and target lists, in a folder or on S3."""
