"""Ways to run decoded code: on unknowns, on numbers, and in an outside emulator."""
