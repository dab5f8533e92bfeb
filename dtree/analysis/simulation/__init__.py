"""Monte Carlo over the variables' distributions."""
