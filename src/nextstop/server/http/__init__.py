"""What all routes share: authentication, errors, limits, schemas, and serving the web app."""
