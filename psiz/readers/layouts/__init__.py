"""From a table to trials, and the checks that they make sense."""
