"""Find the hand in a frame and cut its palm."""
