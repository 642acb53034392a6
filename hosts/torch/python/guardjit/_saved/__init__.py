"""Saves entries as they are compiled, and loads them in later processes."""
