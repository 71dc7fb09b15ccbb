"""The Live tab: a camera or a video, with the overlay and a meter for each attribute."""
