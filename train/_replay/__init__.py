"""Private: a record as a story, and that story as text, a GIF or a page."""
