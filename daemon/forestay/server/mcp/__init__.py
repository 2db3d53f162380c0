"""Offers the catalog's tools and resources over MCP."""
