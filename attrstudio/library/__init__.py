"""The index of a collection of pictures, and queries on it. Start at `library.Library`."""
