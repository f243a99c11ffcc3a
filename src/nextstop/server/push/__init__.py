"""Telling users, ahead of a forecast arrival, of the places near it."""
