"""Finds stored text by its words or its meaning, and reads sessions for people."""
