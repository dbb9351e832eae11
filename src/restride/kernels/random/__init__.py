"""Random numbers: a generator's words, the variates that they become, and the kernels that write what follows."""
