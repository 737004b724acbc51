"""Arithmetic on multiword values, with no knowledge of any instruction set."""
