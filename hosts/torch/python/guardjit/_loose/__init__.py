"""Hooks that spare a recompile which stock PyTorch makes for nothing."""
