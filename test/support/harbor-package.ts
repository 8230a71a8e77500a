import { execa } from 'execa'
import { makeFolder } from './files.js'
import { toolsFolder } from './needs.js'

/** Runs Python with Harbor's own package, and gives the JSON that it prints. */
async function askHarbor(script, ...args) {
  const env = { HOME: makeFolder(), HARBOR_TELEMETRY: '0', LITELLM_LOCAL_MODEL_COST_MAP: 'True' }
  const python = `${toolsFolder}/harbor/bin/python`
  const { stdout } = await execa(python, ['-c', `import json, sys\n${script}`, ...args], { env, extendEnv: false })
  return JSON.parse(stdout)
}

/** What Harbor's loader makes of each task, and what its linter finds under the default rules. */
export const loadInHarbor = (...tasks) =>
  askHarbor(
    `from pathlib import Path
from harbor.lint import lint_task
from harbor.lint.models import DEFAULT_RULES
from harbor.models.task.task import Task
def about(task):
    findings = lint_task(task.task_dir, selected_rules=set(DEFAULT_RULES))
    return dict(name=task.name, isValid=Task.is_valid_dir(task.task_dir), findings=[each.message for each in findings],
                instructions={step.name: task.step_instruction(step.name) for step in task.config.steps})
print(json.dumps([about(Task(path)) for path in sys.argv[1:]]))`,
    ...tasks,
  )

/** For each trajectory file, the number of steps that Harbor's models read, or why they refuse it. */
export const readInHarbor = (...paths) =>
  askHarbor(
    `from harbor.models.trajectories import Trajectory
def about(path):
    try: return len(Trajectory.model_validate_json(open(path, 'rb').read()).steps)
    except ValueError as error: return str(error)
print(json.dumps([about(path) for path in sys.argv[1:]]))`,
    ...paths,
  )
