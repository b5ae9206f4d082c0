"""Sources that are fetched over a network."""
