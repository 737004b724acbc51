"""Jinja2 frames of the output files."""
