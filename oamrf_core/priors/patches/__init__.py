"""The prior for photographs: an MRF on overlapping patches, refined by a steered Wiener filter."""
