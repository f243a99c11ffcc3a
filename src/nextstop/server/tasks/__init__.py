"""Work that runs outside a request: in threads, on a schedule, or in other processes."""
