"""Prove claims about the data flow of straight-line code, for all inputs."""
