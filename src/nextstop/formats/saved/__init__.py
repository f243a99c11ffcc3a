"""Readers of the places that a person has saved or reviewed in another app."""
