"""Destroys text for `forget`, the purge and retention, in the database and in its backups."""
