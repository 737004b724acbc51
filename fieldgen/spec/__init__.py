"""What the user asks for: primes, curves and target devices."""
