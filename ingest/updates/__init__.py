"""SPARQL Update and the Graph Store Protocol, as changes to the record."""
