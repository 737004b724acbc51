"""Heuristics that choose proof steps and look for counterexamples. A mistake here cannot prove anything."""
