"""Pretrained networks. Their packages are the extra `deep`, and are imported only when one runs."""
