"""Instruction sets: their forms and building blocks, with no knowledge of any prime."""
