"""The operator A: what users bring, and the patterns that we simulate."""
