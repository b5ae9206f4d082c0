"""The demo: the sample projects, sent through the real queue."""
