"""Choose algorithms by cost, and gather the routines of one output file."""
