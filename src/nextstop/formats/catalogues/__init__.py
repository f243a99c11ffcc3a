"""Readers of lists of places, mostly from OpenStreetMap."""
