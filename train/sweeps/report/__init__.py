"""What a sweep found: its JSON document, and the tables and the plot that show it."""
