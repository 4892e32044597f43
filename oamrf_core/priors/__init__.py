"""Models of the support: which coefficients are likely to be large."""
