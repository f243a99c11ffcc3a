"""Users' evidence and edits, and the timelines that are derived from them."""
