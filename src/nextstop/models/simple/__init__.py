"""The models that count, and so need no training."""
