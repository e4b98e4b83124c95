"""Cameras, lights, relay, inputs and signals."""
