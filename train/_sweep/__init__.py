"""Private: planning, running and reporting a sweep."""
