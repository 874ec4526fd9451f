"""The questions, SPARQL and the ontology for an MCP client."""
