"""All that is behind `thera view`: a file's records, for the page or for the terminal."""
