"""What an owner can do, shared by the command line, console and MQTT."""
