"""What the PyTorch models share: embeddings, windows of history, and training."""
