"""Where an image is sparse, and which coefficients are neighbours there."""
