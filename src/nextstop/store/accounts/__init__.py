"""Users, their tokens and notification settings, and their erasure."""
