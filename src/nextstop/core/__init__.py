"""Records, errors, geography, local time and the in-memory view of the data."""
