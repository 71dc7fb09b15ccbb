"""What tells the two sides apart but is not the attribute. `kinds` is light; `search` does the work."""
