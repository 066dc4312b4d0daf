"""The beam search, and the constraints that steer it."""
