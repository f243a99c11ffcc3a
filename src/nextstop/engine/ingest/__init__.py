"""From readers' batches into the store: imports, uploads, and whose places they bring."""
