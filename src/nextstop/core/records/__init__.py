"""What callers give and get, by topic. Importing these loads no heavy library."""
