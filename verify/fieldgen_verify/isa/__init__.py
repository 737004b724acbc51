"""Decoders, and the meaning of each instruction, written once over Python's integer operators."""
