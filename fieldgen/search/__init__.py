"""Explore the structural choices, and improve the schedules under them by local search."""
