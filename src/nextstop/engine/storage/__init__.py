"""The data folder, backups, and upgrading an older store."""

__all__ = [
    "automatic_copies",
    "backup_and_restore",
    "backup_erasure",
    "backup_format",
    "data_folder",
    "folder_use",
    "schema_upgrade",
]
