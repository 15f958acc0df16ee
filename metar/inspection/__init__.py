"""The page on which a person reads the benchmark responses and the training rollouts."""
