"""Folders of ordinary images with a timeline: how they are read, made and replayed."""
