"""Friendships, invitations, and what friends are told of each other."""
