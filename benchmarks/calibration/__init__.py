"""Simulated studies with a known truth, and how often the default fit is right about them."""
