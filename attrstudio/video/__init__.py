"""Cameras and video files: their frames, and what a model sees in them over time."""
