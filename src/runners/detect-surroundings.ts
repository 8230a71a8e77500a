import { typedCommand } from '../support/index.js'
import { findGenerators, findSettingsCopies } from './ci/hints.js'
import type { CiJob } from './ci/read-ci.js'
import { findTestJobs, plainVariables } from './ci/test-jobs.js'
import { engineNamed } from './databases/engines.js'
import { findNeeds, type SuiteNeeds } from './databases/find-needs.js'
import { planServices } from './databases/plan-services.js'
import { roleOf } from './databases/variables.js'
import type { ProjectFiles } from './runner.js'

interface Checkout {
  project: ProjectFiles
  jobs: CiJob[]
  /** The ignored files that the plan copies. */
  copied: string[]
  isInstalled(program: string): boolean
}

/** What the suites need beside their dependencies: settings files, generated code, variables and databases. */
export async function detectSurroundings(suites: Map<string, string[]>, checkout: Checkout) {
  const { project, jobs, copied, isInstalled } = checkout
  const found: SuiteNeeds[] = []
  for (const [dir, runners] of suites)
    found.push(await findNeeds(project, dir, findTestJobs(jobs, dir, runners), copied))
  const { services, env, notes } = planServices(found, isInstalled)
  const before = found.flatMap(({ job }) => job?.before ?? [])
  const copies = findSettingsCopies(before, project.files, copied)
  const notCopied: string[] = []
  // No variable wins over a settings file that is code.
  for (const path of copied.filter((file) => file.endsWith('.py'))) {
    if (!/^[^#\n]*(["']HOST["']\]? *[:=]|(postg\w+|mysql):\/\/)/m.test((await project.read(path)) ?? '')) continue
    notCopied.push(path)
    notes.push(`${path} is not copied, since it names a database server of yours, which the agent's tests could alter.`)
  }
  return {
    notCopied,
    beforeInstall: copies.map(({ from, to }) => typedCommand(['cp', from, to])),
    afterInstall: findGenerators(before, project, isInstalled),
    env: { ...Object.assign({}, ...found.map((suite) => variablesOfCi(suite, Object.keys(services)))), ...env },
    services,
    notes,
  }
}

/** CI's variables, without those that lead to a database of CI's, or that choose one which the plan does not start. */
function variablesOfCi({ job }: SuiteNeeds, started: string[]): Record<string, string> {
  const isKept = ([name, value]: [string, string]) => {
    if (/^(sqlite|file:|:memory:)/.test(value)) return true
    const chosen = /^[\w.]+$/.test(value) ? engineNamed(value) : undefined
    return !roleOf({ name, value, source: 'ci' }) && (!chosen || started.includes(chosen.name))
  }
  return Object.fromEntries(Object.entries(plainVariables(job?.env ?? {})).filter(isKept))
}
