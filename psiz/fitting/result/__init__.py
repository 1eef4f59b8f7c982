"""After a fit: its diagnostics, scores, similarities, tables and file."""
