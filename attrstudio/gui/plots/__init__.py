"""Plots of what a model learnt and how well, each of which exports as a figure and as a table."""
