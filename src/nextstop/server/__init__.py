"""The HTTP service: API, access, trackers, background work and push."""
