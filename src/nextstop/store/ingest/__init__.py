"""The record of imports and of background jobs."""
