"""Pure state machines: events and time in, commands out."""
