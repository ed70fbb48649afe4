"""Variable rules: where each could apply, and how likely it is that it did."""
