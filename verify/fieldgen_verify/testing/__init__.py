"""Execution against Python integers. It backs up the proofs, and is all there is for what they leave."""
