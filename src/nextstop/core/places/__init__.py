"""What a place is: its kind, hours, listings and identity, and the catalogue in memory."""
