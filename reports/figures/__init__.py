"""Figures. Each function takes plain data, and its layout is computed so that no labels meet."""
