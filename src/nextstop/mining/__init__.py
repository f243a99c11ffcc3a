"""Stays, areas, periods, routines and forecasts: pure functions of users' data."""
