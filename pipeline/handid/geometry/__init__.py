"""Finger widths, their descriptors and classifiers."""
