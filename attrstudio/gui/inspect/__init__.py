"""The Inspect workspace: what a model learnt, and why it says what it says."""
