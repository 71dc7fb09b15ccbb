"""The full-screen view for a projector."""
