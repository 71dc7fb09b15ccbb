"""Learning with pretrained networks: whether a picture has the attribute, and where."""
