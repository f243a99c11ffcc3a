"""A Python client of the HTTP API. Importing it loads neither Numba nor Polars."""
