"""One module for each kind of shortcut: what to measure, how to judge it, and how to make the sides alike."""
