"""Trained models on disk, and which of them is in use."""
