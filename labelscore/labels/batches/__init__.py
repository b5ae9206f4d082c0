"""Making one project of batches, which were each read alone."""
