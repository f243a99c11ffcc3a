"""Joins the store, the readers and the models."""
