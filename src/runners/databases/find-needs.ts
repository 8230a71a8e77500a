import { lineOf } from '../ci/commands.js'
import type { TestJob } from '../ci/test-jobs.js'
import { projectSubfolder } from '../files/read.js'
import type { ProjectFiles } from '../runner.js'
import { type Engine, engineNamed, engineOfUrl, engines } from './engines.js'
import { type DeclaredDatabase, findDeclaredDatabase } from './frameworks.js'
import { findMigrations } from './migrations.js'
import {
  findVariablesInCode,
  readComposeServices,
  readDependencies,
  readDotenvVariables,
  readSettingsCode,
  type Variable,
} from './sources.js'
import { roleOf } from './variables.js'

/** What the tests of one folder need. */
export interface SuiteNeeds {
  /** The CI job that is followed. */
  job?: TestJob
  /** `isCertain` is false where the tests may well pass without it. */
  needs: { engine: Engine; isCertain: boolean; because: string }[]
  /** The engine that names such as `DATABASE_URL` mean. */
  main?: Engine
  declared?: DeclaredDatabase
  /** The most trusted first. */
  variables: Variable[]
  migrations: string[]
}

type ComposeService = Awaited<ReturnType<typeof readComposeServices>>[number]

const byTrust: Variable['source'][] = ['test', 'ci', 'dotenv', 'example', 'code', 'compose', 'copied']
const listed = (env: Record<string, string>, source: Variable['source']) =>
  Object.entries(env).map(([name, value]) => ({ name, value, source }))
const isSqlite = ({ name, value }: Variable) => /DB|DATABASE/.test(name) && /^(sqlite|file:|:memory:)/.test(value)

export async function findNeeds(project: ProjectFiles, dir: string, jobs: TestJob[], copied: string[]) {
  const folder = projectSubfolder(project, dir)
  const compose = await readComposeServices(project, dir)
  const dependencies = await readDependencies(project, dir)
  // The suite runs all the tests, so the job that starts most is the nearest to it.
  const started = (job: TestJob) => enginesStartedBy(job, compose)
  const rank = (job: TestJob) => started(job).length + (started(job)[0] === engines[0] ? 0.5 : 0)
  const [job] = jobs.toSorted((a, b) => rank(b) - rank(a))
  const declared = await findDeclaredDatabase(folder, job?.env ?? {})
  const variables: Variable[] = [
    ...listed(job?.env ?? {}, 'ci'),
    ...(await readDotenvVariables(project, dir, copied)),
    ...(await readSettingsCode(project, dir)).flatMap(findVariablesInCode),
    ...listed(declared?.variable ? { [declared.variable]: '' } : {}, 'code'),
  ]
  // A compose file gives values, but only the project's own files say which names it reads.
  const ofCompose = compose.flatMap(({ environment }) => listed(environment, 'compose'))
  variables.push(...ofCompose.filter(({ name }) => variables.some((each) => each.name === name)))
  variables.sort((a, b) => byTrust.indexOf(a.source) - byTrust.indexOf(b.source))

  const inCi = job ? started(job) : []
  const namedBy = (engine: Engine, ...sources: Variable['source'][]) =>
    variables.some(
      (each) =>
        sources.includes(each.source) &&
        (engineOfUrl(each.value) === engine || (each.value && roleOf(each)?.engine === engine)),
    )
  const testsUseSqlite =
    (declared?.engine === 'sqlite' && !declared.isDefault) ||
    variables.some((each) => ['test', 'ci'].includes(each.source) && isSqlite(each))
  const defaultsToSqlite = declared ? declared.engine === 'sqlite' : variables.some(isSqlite)
  const reasonFor = (engine: Engine): [string, boolean] | undefined => {
    if (engine.isSql && testsUseSqlite) return undefined
    if (declared?.engine === engine) return ["the project's settings name it", !job || inCi.includes(engine)]
    const hasDriver = engine.drivers.test(dependencies)
    const isOptional = engine.isSql && defaultsToSqlite
    const isOneOfSeveral = job?.mentionsSqlite || jobs.some((other) => !started(other).includes(engine))
    const isUsed = hasDriver || namedBy(engine, 'ci')
    if (inCi.includes(engine) && isUsed && !(isOptional && isOneOfSeveral)) return ['CI starts it for the tests', true]
    if (hasDriver && namedBy(engine, 'copied')) return ['a copied .env file names it', false]
    // Tests that pass in CI without a server need none.
    if (!hasDriver || isOptional || (job && !job.commands.some(({ words }) => /^docker/.test(words[0] ?? ''))))
      return undefined
    if (compose.some(({ image }) => engineNamed(image) === engine)) return ['a compose file starts it', false]
    return namedBy(engine, 'test', 'dotenv', 'example', 'code') ? ["the project's settings name it", false] : undefined
  }
  const all = engines.flatMap((engine) => {
    const [because, isCertain = false] = reasonFor(engine) ?? []
    return because ? { engine, isCertain, because } : []
  })
  const sql = all.filter(({ engine }) => engine.isSql)
  const chosen =
    sql.find(({ engine }) => engine === declared?.engine) ?? sql.find(({ isCertain }) => isCertain) ?? sql[0]
  const needs = all.filter((need) => !need.engine.isSql || need === chosen)
  const main = needs.find(({ engine }) => engine.name !== 'redis')?.engine

  const migrations = await findMigrations(project, dir, job?.before ?? [], dependencies)
  return { job, needs, main, declared, variables, migrations } satisfies SuiteNeeds
}

/** By its services, by an action, by Docker or from the machine's own packages. */
function enginesStartedBy({ images, commands }: TestJob, compose: ComposeService[]): Engine[] {
  const named = commands.flatMap((command) => {
    const line = lineOf(command)
    if (!/^docker[ -]compose .*\b(up|start)\b/.test(line))
      return /^(sudo )?(docker run|systemctl start|service \S+ start|\S*init\.d\/)/.test(line) ? line : []
    const chosen = compose.filter(({ name }) => command.words.includes(name))
    return (chosen.length > 0 ? chosen : compose).map(({ image }) => image)
  })
  return engines.filter((engine) => [...images, ...named].some((text) => engine.names.test(text)))
}
