"""Sharing a job among threads, processes or a cluster."""
