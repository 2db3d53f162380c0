"""Checks a tool call against constraints and rules. The daemon and the hook both run it."""
