"""The matches and the files of a tournament."""
