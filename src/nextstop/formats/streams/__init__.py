"""From files, folders and archives to bytes, text and records, within the size limits."""
