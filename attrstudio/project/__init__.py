"""What a user has made. Private: only the names in `attrstudio.__all__` are public."""
