"""The dialog that fills a set from a search on the web."""
