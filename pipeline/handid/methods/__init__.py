"""How the parts combine: the default, bispectral and mobile methods."""
