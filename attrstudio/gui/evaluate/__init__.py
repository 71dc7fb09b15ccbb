"""The Evaluate workspace: how good a model is, and how it compares with other runs."""
