"""What every layer shares. Private: only the names in `attrstudio.__all__` are public."""
