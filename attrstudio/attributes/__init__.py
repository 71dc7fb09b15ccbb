"""The learners and their models. Private: only the names in `attrstudio.__all__` are public."""
