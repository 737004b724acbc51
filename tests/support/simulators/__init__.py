"""Outside simulators as engines for `fieldgen_verify.execute.concrete.call`.

Each takes the checker's machine state, runs the linked bytes by itself, and hands the state back.
"""
