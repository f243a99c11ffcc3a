"""What one user's timeline is made from, as plain values."""
