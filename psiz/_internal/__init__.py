"""Plumbing that is no part of the public interface."""
