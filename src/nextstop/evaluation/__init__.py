"""Measuring models: splits by time, replays and their summaries."""
