"""Proofs of inferred statements."""
