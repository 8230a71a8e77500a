import { checkKindOf, type PlanProblem, type Step } from '../../../plan/index.js'
import { PlanError, type Project } from '../../../project/index.js'
import { isSecretFile } from '../../../store/index.js'
import { findLentVirtualenvIn } from '../../../test-environment/index.js'

/** Refuses, by name and all at once, what a task cannot carry or its verifier cannot judge. */
export function ensureExportable(project: Project, isImageGiven: boolean): void {
  const { root, plan } = project
  const error = (message: string, line = 1): PlanProblem => ({ severity: 'error', line, message })
  const problems = [
    ...settingProblems(project, isImageGiven).map((message) => error(message)),
    ...plan.chain.steps.flatMap((step) =>
      stepProblems(step, root).map((problem) => error(`Step ${step.id} cannot be exported: ${problem}`, step.line)),
    ),
  ]
  if (problems.length > 0) throw new PlanError({ ...plan, problems })
}

function settingProblems(project: Project, isImageGiven: boolean): string[] {
  const { services, copy, image } = project.plan.chain.settings
  const names = Object.keys(services)
  const lent = copy.length > 0 ? undefined : findBorrowedPath(project)
  return [
    image?.folder !== undefined &&
      !isImageGiven &&
      '"image" is a Dockerfile, which cannot be exported. Build it, and give its name to --image.',
    names.length > 0 && `"services" cannot be exported (${names.join(', ')}): the task's image has none. Remove them.`,
    copy.length > 0 &&
      `"copy" cannot be exported (${copy.join(', ')}): those files belong to this machine. Have "setup" make them.`,
    lent && `The plan borrows ${lent} from the checkout, which cannot be exported. Give it a "setup" that installs.`,
  ].filter((problem) => typeof problem === 'string')
}

function findBorrowedPath({ root, plan, copies }: Project): string | undefined {
  const { settings } = plan.chain
  const copied = copies.find((path) => !isSecretFile(root, path))
  return copied ?? (settings.setup ? undefined : findLentVirtualenvIn(root, settings))
}

function stepProblems({ checks }: Step, root: string): string[] {
  if (checks.length === 0) return ['it has no check, so doing nothing would pass. Give it a test or a command.']
  return checks.flatMap((check) => checkKindOf(check).findExportProblem?.(check, root) ?? [])
}
