"""The trusted part of an algebraic proof: equations read off the graph, and the rules that combine them."""
