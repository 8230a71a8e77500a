# Multi-step SWE's experiment: long dependent steps, solved only if every one passes. Its solve rate is `clean` here.
# That study never started a step from the reference, so it could not tell compounding from harder late steps.
chains: chains
out: results/multi-step-swe
attempts: 4
timeout: 4h
agents:
  - { agent: claude, model: claude-sonnet-4-6 }
  - { agent: codex, model: gpt-5 }
arms: [alone, reference, continuous]
