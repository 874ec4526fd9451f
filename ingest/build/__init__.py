"""From the record to the graphs of a snapshot."""
