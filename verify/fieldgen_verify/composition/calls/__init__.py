"""From machine code to the data flow between its kernel calls."""
