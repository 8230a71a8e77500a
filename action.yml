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
    description: The local branch that holds a run's accepted work, if there is any.
    value: ${{ steps.tieoff.outputs.branch }}
  reports:
    description: The folder that holds report.html, report.md and report.xml, and a run's work.
    value: ${{ steps.tieoff.outputs.reports }}

runs:
  using: composite
  steps:
    # In a container job, only the variable has the Action's path as the container sees it.
    - id: machine
      name: Install the sandbox
      shell: sh
      env:
        JOB_CONTAINER: ${{ job.container.id }}
      run: sh "$GITHUB_ACTION_PATH/assets/action-prepare.sh" machine

    - name: Fetch a Node for tieoff
      if: steps.machine.outputs.node == ''
      uses: actions/setup-node@v4
      with:
        node-version: 22

    - id: build
      name: Build tieoff
      shell: sh
      env:
        JOB_NODE: ${{ steps.machine.outputs.node }}
        JOB_PATH: ${{ steps.machine.outputs.path }}
      run: sh "$GITHUB_ACTION_PATH/assets/action-prepare.sh" build

    - id: tieoff
      name: Check the plan
      shell: sh
      working-directory: ${{ inputs.working-directory }}
      env:
        OWN_NODE: ${{ steps.build.outputs.node }}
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
      run: exec "$OWN_NODE" "$GITHUB_ACTION_PATH/assets/action.mjs"

    - name: Upload the reports and the work
      if: always() && steps.tieoff.outputs.reports != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.tieoff.outputs.reports }}
