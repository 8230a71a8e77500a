# BOBA-Bench's feedback experiment: a bare failure signal for one to three rounds, against naming the failing tests once.
# It shares its folder with chains-alone.yaml, so it forks from attempts that have been paid for.
chains: chains
out: results/boba
attempts: 8
agents:
  - agent: mini-swe-agent
    models: [anthropic/claude-sonnet-4-6, openai/gpt-5]
arms:
  - alone
  - reference
  - signal
  - { arm: "signal:2", attempts: 4 }
  - { arm: "signal:3", attempts: 4 }
  - named
