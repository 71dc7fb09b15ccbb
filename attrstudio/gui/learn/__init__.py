"""The Learn workspace: watch an attribute being learnt, and see it on new pictures."""
