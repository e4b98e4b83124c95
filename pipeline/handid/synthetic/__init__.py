"""Seeded artificial hands in both bands."""
