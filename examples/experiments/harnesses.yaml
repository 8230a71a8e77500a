# BOBA-Bench's check that the picture holds under other agents: one model under four of them.
chains: chains
out: results/harnesses
attempts: 8
agents:
  - { agent: mini-swe-agent, model: openai/gpt-5 }
  - { agent: codex, model: gpt-5 }
  - { agent: openhands, model: openai/gpt-5 }
  - { agent: pi, model: openai/gpt-5 }
arms: [alone, reference]
