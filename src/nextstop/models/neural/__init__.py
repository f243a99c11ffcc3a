"""What the PyTorch models share: id vocabularies, windows of history and one trainer."""
