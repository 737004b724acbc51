"""8-bit AVR with the MUL instruction."""
