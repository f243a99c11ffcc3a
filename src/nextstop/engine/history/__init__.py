"""One user's past: visits and their edits, days, and keeping mined data up to date."""
