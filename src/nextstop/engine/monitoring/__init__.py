"""What an operator is told of how the service is doing. None of it is about any one user."""
