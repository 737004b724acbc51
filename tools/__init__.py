"""Commands for maintaining the project. They are not installed."""
