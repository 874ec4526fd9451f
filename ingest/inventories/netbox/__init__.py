"""NetBox: its REST replies and CSV exports, and the estate that they describe together."""
