"""Where jobs are done, each in a new process: on this machine, or on a Ray cluster."""
