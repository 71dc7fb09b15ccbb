"""Labelled sets of pictures, and their masks."""
