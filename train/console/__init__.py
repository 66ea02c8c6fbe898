"""What the commands share: arguments, tables, outputs and exit codes."""
