"""What the PyTorch models share: windows of history and one trainer."""
