"""`users`: people and their rights."""
