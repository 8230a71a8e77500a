# Kun Chen's experiment: does an agent solve more when it writes tests? Single requests, so both arms start from the
# developers' code. Compare `requests`.
chains: chains
out: results/no-tests
attempts: 4
agents:
  - { agent: claude, model: claude-sonnet-4-6 }
arms:
  - reference
  - name: no-tests
    arm: reference
    instruction: Do not write or change any test. You may run the tests that exist.
