"""Reading what users write (names, numbers, files), and refusing it clearly."""
