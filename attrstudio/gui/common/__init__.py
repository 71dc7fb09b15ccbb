"""Widgets and services that every workspace shares."""
