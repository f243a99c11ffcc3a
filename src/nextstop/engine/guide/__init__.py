"""Lists of places for a user, and their feedback on them."""
