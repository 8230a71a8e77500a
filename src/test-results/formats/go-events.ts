import { z } from 'zod'
import { jsonAs } from '../../support/index.js'

const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().default(''),
  Test: z.string().optional(),
  Output: z.string().default(''),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
})

type Event = z.infer<typeof eventSchema>

/** One run of one package's tests. A stream holds several for a package when failed tests were run again. */
export interface PackageRun {
  package: string
  /** Absent if the run never finished. */
  end?: string
  /** The key in `builds` of what did not compile. */
  failedBuild?: string
  output: string
  tests: Map<string, GoTestRun>
}

export interface GoTestRun {
  /** How many of its starts have no end. */
  running: number
  /** `pass`, `fail` or `skip`; more than one under `-count`. */
  ends: Set<string>
  output: string
}

export interface GoStream {
  runs: PackageRun[]
  builds: Map<string, { failed: boolean; output: string }>
  /** Whether a line starts as an event and is not one. */
  isTorn: boolean
}

const endings = new Set(['pass', 'fail', 'skip'])

/** Sorts the lines of `go test -json` by package run and by test. */
export function parseGoStream(text: string): GoStream {
  const stream: GoStream = { runs: [], builds: new Map(), isTorn: false }
  const open = new Map<string, PackageRun>()
  const buildOf = (key: string) => entry(stream.builds, key, () => ({ failed: false, output: '' }))
  const lines = text.trimEnd().split('\n')
  let compiling: string | undefined
  for (const [index, line] of lines.entries()) {
    const event = parseEvent(line)
    if (!event) {
      stream.isTorn ||=
        /\{"(Time|Action|ImportPath)"/.test(line) || (index === lines.length - 1 && line.startsWith('{'))
      // Before Go 1.24 the compiler's output, and earlier still the verdict on it, came as plain text.
      const failed = /^FAIL\s+(\S+) \[(build|setup) failed\]/.exec(line)?.[1]
      compiling = /^# (\S+)/.exec(line)?.[1] ?? compiling
      if (failed) buildOf(failed).failed = true
      else if (compiling) buildOf(compiling).output += `${line}\n`
    } else if (event.Action.startsWith('build-')) {
      const build = buildOf(event.ImportPath ?? event.Package)
      build.output += event.Output
      build.failed ||= event.Action === 'build-fail'
    } else {
      if (event.Action === 'start') open.delete(event.Package)
      const run = entry(open, event.Package, () => {
        const started: PackageRun = { package: event.Package, output: '', tests: new Map() }
        stream.runs.push(started)
        return started
      })
      record(event, run)
      if (run.end) open.delete(event.Package)
    }
  }
  return stream
}

function record(event: Event, run: PackageRun): void {
  if (event.Test) {
    const test = entry(run.tests, event.Test, () => ({ running: 0, ends: new Set<string>(), output: '' }))
    test.output += event.Output
    if (event.Action === 'run') test.running++
    if (!endings.has(event.Action)) return
    test.running = Math.max(0, test.running - 1)
    test.ends.add(event.Action)
    return
  }
  run.output += event.Output
  if (endings.has(event.Action)) run.end = event.Action
  if (/^FAIL\s.* \[(build|setup) failed\]/.test(event.Output)) run.failedBuild = run.package
  if (event.FailedBuild) run.failedBuild = event.FailedBuild
}

function parseEvent(line: string): Event | undefined {
  return line.startsWith('{') ? jsonAs(line, eventSchema) : undefined
}

function entry<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  const value = map.get(key) ?? create()
  map.set(key, value)
  return value
}
