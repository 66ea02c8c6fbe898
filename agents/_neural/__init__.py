"""Private: neural policies and their files. Only `files` works without torch."""
