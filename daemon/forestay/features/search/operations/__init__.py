"""Searching, and reading sessions in place."""
