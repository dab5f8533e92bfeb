"""What an analyst states: nodes, uncertainties, variables, formulas and attitude to risk."""
