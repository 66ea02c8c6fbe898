"""Rollouts, advantages and the learners."""
