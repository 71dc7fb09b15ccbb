"""Features of a pretrained network. Its packages are the extra `deep`."""
