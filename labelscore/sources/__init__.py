"""Reading labels from files, addresses and Python objects, with one reader for each format."""
