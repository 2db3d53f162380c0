"""Reads a shell line without running it: what it runs, reads and writes."""
