"""Protocols and error rates."""
