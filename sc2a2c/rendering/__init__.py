"""Shows a replay: as a picture, a movie or a web page."""
