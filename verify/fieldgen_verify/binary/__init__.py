"""From source text to linked bytes."""
