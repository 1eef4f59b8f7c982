"""Read judgments from the files that people have."""
