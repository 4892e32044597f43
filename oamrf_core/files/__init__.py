"""Images and measurements in, results out."""
