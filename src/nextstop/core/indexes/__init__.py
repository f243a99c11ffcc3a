"""Lookups that live in arrays, so that processes can share them."""
