"""Pretrained networks as chains of stages. Nothing is imported here, since the parser reads the catalogue."""
