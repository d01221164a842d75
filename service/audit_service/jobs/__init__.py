"""Data sets, audits, scores, studies and webhook deliveries are all rows of one table of jobs."""
