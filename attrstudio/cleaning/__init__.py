"""Review and clean sets. Private: only the names in `attrstudio.__all__` are public."""
