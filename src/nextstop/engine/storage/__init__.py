"""The data folder, backups, and upgrading an older store."""
