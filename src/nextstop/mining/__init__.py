"""Stays, areas, periods, routines and forecasts: pure functions of one user's data."""
