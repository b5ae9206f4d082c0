"""From scores to decisions. `catalog/` defines each analysis, and the rest works them out."""
