"""Training the context network of the accurate preset."""
