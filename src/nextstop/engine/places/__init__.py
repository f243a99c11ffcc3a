"""Reading, searching and curating places."""
