"""From files, folders and archives to bytes, text and records, within the size limits."""

__all__ = ["archives", "json_stream", "source", "spool", "value_spool", "xml_stream"]
