"""Audits that repeat on a cron expression."""
