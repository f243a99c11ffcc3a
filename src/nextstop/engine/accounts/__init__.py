"""Users as account holders: tokens, notification settings, export and erasure."""
