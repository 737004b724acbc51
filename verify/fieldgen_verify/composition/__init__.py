"""Functions made of kernel calls, checked from their machine code with each kernel's claims in its place."""
