"""The parts of a lesson. Each yields steps, and none where the model gives it nothing to teach."""
