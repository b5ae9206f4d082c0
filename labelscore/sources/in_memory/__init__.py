"""Sources that are Python objects: lists of answers, tags or spans, records and frames."""
