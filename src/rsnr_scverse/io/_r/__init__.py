"""R files, read without R."""
