"""Checks and measurements for the person who fits the door."""
