"""The adapters that `train.sb3` exports."""
