"""Audits targeting decisions: tables and a request in, a typed result out."""
