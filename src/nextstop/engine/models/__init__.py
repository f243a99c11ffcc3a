"""Training models, and comparing them."""
