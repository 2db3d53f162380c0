"""Forestay. The Python modules are internal: use the tools, commands and routes."""

__version__ = "0.2.0"
