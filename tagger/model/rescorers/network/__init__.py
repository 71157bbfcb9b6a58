"""The context network of the accurate preset."""
