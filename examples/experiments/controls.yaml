# Run this first, at no cost: on sound chains `oracle` passes every step and `nop` none.
chains: chains
out: results/controls
agents: [oracle, nop]
arms: [alone, signal, named, gated, reference, continuous]
