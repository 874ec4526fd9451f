"""Triples, literals and their values, graph walks, and the folding of names."""
