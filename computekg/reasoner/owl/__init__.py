"""OWL axioms, parsed and compiled to rules and constraints."""
