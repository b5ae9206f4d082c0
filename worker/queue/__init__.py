"""Moving events through Redis and Celery. `keys.py` describes what Redis holds."""
