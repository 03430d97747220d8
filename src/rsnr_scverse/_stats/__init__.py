"""Statistics on arrays, one idea a file."""
