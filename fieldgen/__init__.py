"""Generate proved, constant-time field and curve assembly for small chips."""
