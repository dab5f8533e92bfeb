"""The spread of payoffs under a policy, and how much it matters."""
