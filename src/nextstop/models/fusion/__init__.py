"""The default model: candidates, live signals about each, and a small network that scores them."""
