"""What is lost, and what is at risk, when suppliers, components or countries are lost."""
