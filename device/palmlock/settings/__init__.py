"""One validated TOML file."""
