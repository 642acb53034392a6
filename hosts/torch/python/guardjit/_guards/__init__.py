"""Turns Dynamo's guards into ours, and keeps ours in its cache."""
