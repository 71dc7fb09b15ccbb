"""Ferrari and Zisserman's model. docs/methods.md lists where we depart from the paper."""
