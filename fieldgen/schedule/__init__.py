"""One scheduler and register allocator for every instruction set."""
