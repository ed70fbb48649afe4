"""Sound files, tables and the model archive."""
