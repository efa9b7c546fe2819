"""IBM model 1 and the HMM, trained in both directions together."""
