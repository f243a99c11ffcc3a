"""All the SQL: the schema, its migrations, reads and writes."""
