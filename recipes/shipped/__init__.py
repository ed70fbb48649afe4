"""What `recipes/models.py` needs to make the two shipped models."""
