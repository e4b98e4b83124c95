"""How long every command, console page and API call takes."""
