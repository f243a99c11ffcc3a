"""Joins the store, the readers and the models. The command line calls nothing below it."""
