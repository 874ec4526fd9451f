"""Untrusted SPARQL: parsing, vetting and the worker processes that run it."""
