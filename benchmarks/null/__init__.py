"""Simulated studies with realistic structure and no signal, on which nothing may be found."""
