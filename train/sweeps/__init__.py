"""Planning, running and reporting a sweep."""
