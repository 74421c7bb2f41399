"""A folder that `with-sim` puts on PYTHONPATH. Nothing else belongs in it."""
