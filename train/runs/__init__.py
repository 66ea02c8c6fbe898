"""A run: from a request (request.py), through its method (trainer.py), to a folder (job.py)."""
