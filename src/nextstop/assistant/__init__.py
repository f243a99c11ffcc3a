"""One user's places as tools for an assistant, over the Model Context Protocol."""
