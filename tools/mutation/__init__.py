"""The mutation campaign: plant faults in generated machine code, and see whether the proofs accept any."""
