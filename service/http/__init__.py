"""What all routes share: access, middleware and errors."""
