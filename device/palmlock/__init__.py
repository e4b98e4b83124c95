"""A door lock that opens to a hand held in the air."""
