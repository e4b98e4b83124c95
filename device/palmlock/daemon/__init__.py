"""The loop that joins door, hardware and store."""
