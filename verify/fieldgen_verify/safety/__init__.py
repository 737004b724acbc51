"""Everything but the arithmetic: constant time, memory bounds, the calling convention, and exact costs."""
