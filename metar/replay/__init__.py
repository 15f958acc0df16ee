"""`metar replay`: what takes the place of downloads and training when only replies are at hand."""
