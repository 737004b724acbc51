"""Check machine code against a claim, trusting nothing that generated it."""
