"""Metrics and reports. Private: only the names in `attrstudio.__all__` are public."""
