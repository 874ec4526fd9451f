"""Writes over HTTP: who may make them, their queue, and their routes."""
