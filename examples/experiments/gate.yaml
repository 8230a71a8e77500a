# The chain plan's rules, which are those of `tieoff run`: what does a gate buy over leaving the agent alone?
chains: chains
out: results/gate
attempts: 8
agents:
  - { agent: claude, model: claude-sonnet-4-6 }
arms: [alone, named, gated]
