"""What users have said of places."""
