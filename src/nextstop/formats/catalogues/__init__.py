"""Readers of lists of places, from OpenStreetMap, Overture and Foursquare."""
