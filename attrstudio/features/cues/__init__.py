"""The refined model's cues, a file for each family. This one imports nothing, so `--help` stays quick."""

NAMED_FAMILIES = ("colour", "texture", "shape", "layout", "repetition")  # each is a module with a `FAMILY`
