"""Checks a tool call against the `forbids` of constraints and rules."""
