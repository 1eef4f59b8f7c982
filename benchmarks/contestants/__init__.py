"""Scripts that each fit one study in a fresh process and print what they measured."""
