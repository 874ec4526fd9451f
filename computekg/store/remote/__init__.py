"""What it takes to make another SPARQL server hold, and answer like, one of our snapshots."""
