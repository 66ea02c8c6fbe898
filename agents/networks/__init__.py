"""Neural policies and their files. Torch is imported only when a network is built."""
