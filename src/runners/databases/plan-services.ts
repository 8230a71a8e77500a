import { engineOfUrl, engines } from './engines.js'
import type { SuiteNeeds } from './find-needs.js'
import { databaseMark } from './migrations.js'
import { isOtherAddress, pointVariablesAt, roleOf } from './variables.js'

export interface DetectedService {
  start: string
  ready?: string
  reset?: string[]
}

/** One service for each engine that any suite needs, with the variables that lead to it. */
export function planServices(suites: SuiteNeeds[], isInstalled: (program: string) => boolean) {
  const services: Record<string, DetectedService> = {}
  const env: Record<string, string> = {}
  const notes: string[] = []
  for (const engine of engines) {
    const users = suites.filter(({ needs }) => needs.some((need) => need.engine === engine))
    const needs = users.flatMap((suite) => suite.needs.filter((need) => need.engine === engine))
    const need = needs.find(({ isCertain }) => isCertain) ?? needs[0]
    if (!need) continue
    const installed = engine.servers.find(({ program }) => isInstalled(program))
    const server = installed ?? engine.servers[0]
    if (!server || (!installed && !need.isCertain)) {
      notes.push(
        `The tests may need ${engine.title}, since ${need.because}, but it is not installed, so the plan starts none. If they do, install it (${engine.install}), remove the plan and run init again.`,
      )
      continue
    }
    const declared = users.find((suite) => suite.declared?.engine === engine)?.declared ?? {}
    const main = users.some((suite) => suite.main === engine) ? engine : users[0]?.main
    const pointed = pointVariablesAt(
      engine,
      main,
      users.flatMap(({ variables }) => variables),
      declared,
    )
    const migrations = users
      .flatMap((suite) => (suite.main === engine ? suite.migrations : []))
      .filter((command) => engine.name === 'postgres' || !command.includes(databaseMark))
      .map((command) => command.replace(databaseMark, pointed.databases[0] ?? ''))
    const emptying = engine.reset(pointed.databases, pointed.user, pointed.password)
    // PostgreSQL's clients follow PGPORT unless they are given a port.
    const followsPort = pointed.namesPort || (engine.name === 'postgres' && users.some((suite) => suite.declared))
    const port = ('port' in declared && Number(declared.port)) || (followsPort ? undefined : engine.port)
    const start = server.start(pointed.user)
    services[engine.name] = {
      start: port ? start.replace('$PORT', `${port}`) : start,
      ...(port && { ready: `localhost:${port}` }),
      // Without a way to empty it, a reset would take the place of the restart that does.
      ...(emptying.length > 0 && { reset: [...new Set([...emptying, ...migrations])] }),
    }
    Object.assign(env, pointed.env, engine.env)
    notes.push(
      installed
        ? `The tests get a ${engine.title} of their own, since ${need.because}.`
        : `The tests need ${engine.title}, since ${need.because}, and it is not installed. Install it before the run: ${engine.install}.`,
    )
    if (port)
      notes.push(
        `No variable sets the port of ${engine.title}, so its service takes ${port}. Stop any server of yours on that port before the run, or the agent's tests will use it.`,
      )
  }
  const unserved = Object.entries(disconnectCopies(suites)).filter(([name]) => !(name in env))
  if (unserved.length > 0)
    notes.push(
      `The plan's env sets ${unserved.map(([name]) => name).join(', ')} anew, so that no test reaches a database of yours.`,
    )
  return { services, env: { ...Object.fromEntries(unserved), ...env }, notes }
}

/** Values for the addresses in copied .env files that no service replaces. No host has a name that ends in `.invalid`. */
function disconnectCopies(suites: SuiteNeeds[]): Record<string, string> {
  const entries = suites.flatMap(({ variables, declared }) =>
    variables.flatMap((variable) => {
      const { name, value, source } = variable
      // A framework may want an address even where the tests never connect.
      const isWanted = source === 'ci' && declared?.engine === engineOfUrl(value)
      const part = (isWanted || ['copied', 'dotenv'].includes(source)) && value ? roleOf(variable)?.part : undefined
      if (part === 'host' && source === 'copied') return [[name, 'database.invalid']]
      if (source === 'copied' && isOtherAddress(variable)) return [[name, withoutServer(value)]]
      if (!part || !engineOfUrl(value)) return []
      const sqlite = variables.find(
        (each) => each.name === name && each.source !== 'copied' && /^(sqlite|file):/.test(each.value),
      )
      return [[name, sqlite?.value ?? `${/^[\w+:]+(?=:\/\/)/.exec(value)?.[0] ?? 'mysql'}://database.invalid/0`]]
    }),
  )
  return Object.fromEntries(entries)
}

function withoutServer(address: string): string {
  const scheme = /^[\w+:]+(?=:\/\/)/.exec(address)?.[0]
  return scheme ? `${scheme}://database.invalid/0` : 'host=database.invalid'
}
