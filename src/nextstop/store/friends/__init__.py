"""Friendships, invitations, and the visits that friends may know of."""
