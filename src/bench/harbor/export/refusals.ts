import { resolve } from 'node:path'
import { z } from 'zod'
import type { Check, PlanProblem, Step } from '../../../plan/index.js'
import { PlanError, type Project } from '../../../project/index.js'
import { isSecretFile } from '../../../store/index.js'
import { readJson } from '../../../support/index.js'
import { findLentVirtualenv } from '../../../test-environment/index.js'

const againstCommit = z.object({ against: z.object({ commit: z.string() }) })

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
  const { services, copy, setup, image } = project.plan.chain.settings
  const names = Object.keys(services)
  const lent =
    copy.length > 0
      ? undefined
      : (project.copies.find((path) => !isSecretFile(project.root, path)) ??
        (setup ? undefined : findLentVirtualenv(project)))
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

function stepProblems({ checks }: Step, root: string): string[] {
  if (checks.length === 0) return ['it has no check, so doing nothing would pass. Give it a test or a command.']
  return checks.flatMap((check) => checkProblem(check, root) ?? [])
}

function checkProblem(check: Check, root: string): string | undefined {
  if (check.kind === 'tests' || check.kind === 'command') return undefined
  if (check.kind !== 'baseline')
    return `a verifier cannot do its ${check.kind} check, "${check.task}". Give it a test or a command instead.`
  const commit = readJson(resolve(root, check.recording?.file ?? ''), againstCommit)?.against.commit
  return commit && `its baseline ${check.name} compares with commit ${commit}, and a task has no history.`
}
