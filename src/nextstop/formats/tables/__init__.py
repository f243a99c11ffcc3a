"""Tables of check-ins, places or fixes: CSV, xlsx and Parquet."""
