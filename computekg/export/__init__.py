"""What `export` writes, and how such a file is known again at ingest."""
