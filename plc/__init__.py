"""Penalized likelihood classification."""
