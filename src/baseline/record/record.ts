import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import type { ProgressOptions } from '../../engine/index.js'
import type { Observation } from '../../masks/index.js'
import { baselineFile, commandText, createEmptyPlan } from '../../plan/index.js'
import {
  createProjectMask,
  detectProjectSettings,
  findPlan,
  openProject,
  type Project,
  withTestEnvironment,
} from '../../project/index.js'
import { findRoot } from '../../store/index.js'
import { count, InputError, realPath } from '../../support/index.js'
import { prepareTree, type TestEnvironment } from '../../test-environment/index.js'
import { referenceSpec } from '../check/reference.js'
import type { Baseline, BaselineSpec } from '../format.js'
import { observe } from '../observe/observe.js'
import { listMasks, type MaskSummary } from './list-masks.js'
import { type BaselineFlags, buildSpec } from './options.js'
import { recordRepeatedly } from './repeat.js'
import { hasSucceeded, refuseFailures, refuseMostlyMasked, refuseUnusedFlags, statusOf } from './validate.js'

export interface RecordOptions extends BaselineFlags, ProgressOptions {
  cwd?: string
  plan?: string
  force?: boolean
}

export interface RecordedBaseline {
  name: string
  /** Relative to the repository. */
  path: string
  cases: number
  recordings: number
  masks: MaskSummary[]
  /** Files of the project that were stored with it. */
  sealed: string[]
  warnings: string[]
}

/** Records how a command or an app behaves, in the same environment as grading uses, and saves that as a baseline. */
export async function record(name: string, command: string[], options: RecordOptions = {}): Promise<RecordedBaseline> {
  if (!/^[\p{L}\p{N}]([\p{L}\p{N}._-]{0,78}[\p{L}\p{N}])?$/u.test(name))
    throw new InputError(`"${name}" cannot name a baseline. Use letters and digits, with - _ or . between them.`)
  const cwd = realPath(resolve(options.cwd ?? '.'))
  const project = await openProjectWithoutSteps(cwd, options.plan)
  const path = baselineFile(project.plan.chain.settings.checks, name)
  const file = resolve(project.root, path)
  if (existsSync(file) && !options.force)
    throw new InputError(`There is a baseline ${name} already, at ${path}. Add --force to record it again.`)
  const spec = await buildSpec(command, options, { project, cwd })
  const reference = referenceSpec(spec)
  const { cases, recordings } = await withTestEnvironment(
    project,
    { ...options, from: spec.against?.commit, commands: [commandText(reference.command)] },
    (environment) => recordCases(environment, name, reference),
  )
  const [first = []] = recordings
  refuseMostlyMasked(cases, first)
  const text = `${JSON.stringify({ format: 1, ...spec, cases } satisfies Baseline, null, 1)}\n`
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(`${file}.new`, text)
  renameSync(`${file}.new`, file)
  const holdsSecret = createProjectMask(project, {})(text) !== text
  return {
    name,
    path,
    cases: cases.length,
    recordings: recordings.length,
    masks: listMasks(cases, first),
    sealed: spec.sealed.map((content) => content.path),
    warnings: [
      ...warningsOn(first, project),
      ...(holdsSecret ? [`${path} seems to hold a secret. Look before you commit it.`] : []),
    ],
  }
}

/** With no plan, the settings are those that `init` would write. Steps are left out, since one may name this baseline. */
async function openProjectWithoutSteps(cwd: string, path: string | undefined): Promise<Project> {
  const root = await findRoot(cwd)
  const hasPlan = path !== undefined || [cwd, root].some((folder) => existsSync(join(folder, 'CHAIN.md')))
  const plan = hasPlan
    ? (await findPlan(cwd, path)).plan
    : createEmptyPlan(root, (await detectProjectSettings(root)).settings)
  const { settings, steps } = plan.chain
  const problems = plan.problems.filter(({ line }) => !steps.some((step) => step.line === line))
  const chain = { ...plan.chain, settings: { ...settings, suite: 'none' as const, always: [] }, steps: [] }
  return openProject(root, { ...plan, chain, problems })
}

async function recordCases(environment: TestEnvironment, name: string, spec: BaselineSpec) {
  const since = Date.now()
  const tree = await prepareTree(environment, environment.startFiles)
  return recordRepeatedly(async (runIndex) => {
    environment.runtime.onActivity(`recording ${name}, run ${runIndex + 1}`)
    const observed = await observe(spec, tree, runIndex)
    if (tree.buildFailure)
      throw new InputError(`The build fails: \`${environment.settings.build}\` ${tree.buildFailure}`)
    refuseFailures(spec, observed)
    refuseUnusedFlags(spec, observed)
    return observed
  }, since)
}

function warningsOn(observed: Observation[], { plan }: Project): string[] {
  const failing = observed.filter((seen) => !hasSucceeded(seen))
  const [example] = failing
  const isSilent = observed.every(({ parts }) => Object.values(parts).flatMap(({ lines }) => lines).length <= 1)
  const isSlow = !plan.chain.settings.checkTimeoutMs && observed.some(({ began, ended }) => ended - began > 60_000)
  return [
    example && !example.name && `The command exited with ${statusOf(example)}, and will have to go on doing so.`,
    example?.name &&
      `${count(failing.length, 'case')} ended in an error, such as ${example.name} with ${statusOf(example)}, and will have to go on doing so.`,
    isSilent && 'Nothing was printed, so only the exit code is checked. Name the files that it writes with --file.',
    isSlow && 'A case took over a minute. Set "check-timeout" in the plan, or it may be cut short.',
  ].flatMap((warning) => warning || [])
}
