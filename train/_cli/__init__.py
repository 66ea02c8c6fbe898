"""Private: what the commands share."""
