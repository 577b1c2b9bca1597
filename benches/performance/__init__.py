"""The sniffers against their goals: one run of the harness, and a table of ratios."""
