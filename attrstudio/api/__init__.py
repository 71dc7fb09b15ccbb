"""The public classes, and nothing else."""
