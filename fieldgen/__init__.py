"""Generate proved, constant-time field and curve assembly for small chips."""

__version__ = "0.1.0"
