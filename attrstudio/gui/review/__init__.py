"""The Review workspace: find wrong labels, and settle them with one key each."""
