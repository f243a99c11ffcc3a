"""Readers of GPS tracks and of the visits that location histories hold."""
