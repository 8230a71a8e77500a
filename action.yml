name: tieoff
description: Run or verify a tieoff plan, write the job summary, and upload the HTML report.
branding:
  icon: anchor
  color: green

inputs:
  command:
    description: >-
      `run` hands the plan to an agent, and needs a working sandbox or TIEOFF_NO_SANDBOX=1 in `env`.
      `verify` grades the checkout, with no agent.
    default: run
  plan:
    description: The plan, from the working directory. By default CHAIN.md.
  step:
    description: For `verify`, the step to grade as. By default the last, with every step's checks in force, those that need a person too.
  from:
    description: The commit that the work starts from. For `verify`, by default a pull request's base, or what a push came after.
  agent:
    description: The coding agent. Install it in an earlier step, and pass its key through `env`.
  agent-cmd:
    description: Any shell command as the agent.
  model:
    description: The agent's model.
  repairs:
    description: Repair rounds for each step.
  timeout:
    description: The time limit of a round, such as 30m.
  budget:
    description: US dollars at which the run stops.
  working-directory:
    description: A folder of the repository.
    default: .
  artifact-name:
    description: The name under which the reports are uploaded. Each job of a matrix needs its own.
    default: tieoff-report

outputs:
  outcome:
    description: passed, failed, waiting or error.
    value: ${{ steps.tieoff.outputs.outcome }}
  branch:
    description: The local branch that holds a run's accepted work.
    value: ${{ steps.tieoff.outputs.branch }}
  reports:
    description: The folder that holds report.html, report.md and report.xml.
    value: ${{ steps.tieoff.outputs.reports }}

runs:
  using: composite
  steps:
    # Ubuntu forbids the user namespaces that the seal needs. Only a machine that is thrown away is changed.
    - name: Install the sandbox
      if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; }
        sudo sysctl --quiet --ignore kernel.apparmor_restrict_unprivileged_userns=0

    - name: Build tieoff
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run build

    - id: tieoff
      name: Check the plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_STEP: ${{ inputs.step }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_AGENT_CMD: ${{ inputs.agent-cmd }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_REPAIRS: ${{ inputs.repairs }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_BUDGET: ${{ inputs.budget }}
      run: node "$GITHUB_ACTION_PATH/assets/action.mjs"

    - name: Upload the reports
      if: always() && steps.tieoff.outputs.reports != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.tieoff.outputs.reports }}
