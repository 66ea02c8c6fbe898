"""Private: the matches, ratings and files of a tournament."""
