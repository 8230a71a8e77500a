import { posix } from 'node:path'
import { plainText } from '../../support/index.js'
import type { ExecContext } from '../runner.js'

// Tests print into Maven's log, so it can take a pass away but never give one.

export const setupCommand = "mvn -B test '-Dtest=*#none' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false"

export function hasCrashed(log: string): boolean {
  return /^\[ERROR\] .*(terminated without properly saying goodbye|There was an error in the forked process|There was a timeout)/m.test(
    log,
  )
}

export function crashedClasses(log: string): string[] {
  const lists = log.match(/(?<=^\[ERROR\] Crashed tests:\n)(\[ERROR\] [\w.$]+\n)+/gm) ?? []
  return [...new Set(lists.join('').match(/[\w.$]+$/gm))].sort()
}

export function failedClasses(log: string): string[] {
  return log.match(/(?<=Tests run: \d.*<<< (?:FAILURE|ERROR)! -+ in )[\w.$]+$/gm) ?? []
}

/** Why the build failed: the compiler's errors if there are any, with no advice, timings or source. */
export function causeOf(log: string): string {
  const running = crashedClasses(log).map((name) => `It was running ${name}.`)
  if (hasCrashed(log)) return `The test JVM ended early, as after System.exit. ${running.join(' ')}`
  const compiler =
    log.match(/(?<=^\[ERROR\] )\S.*\.(java|kt|groovy):.*(\n {2}(symbol|location|required|found|reason) *:.*)*/gm) ?? []
  const general =
    log.match(
      /(?<=^\[(ERROR|FATAL)\] +)(Failed to execute|Plugin |Non-|Unknown |'|Child module|The goal|Error resolving).*(\n\[ERROR\] \w.*){0,3}/gm,
    ) ?? []
  const places = new Map(compiler.toReversed().map((error) => [error.split('\n')[0], error]))
  const lines = compiler.length > 0 ? [...places.values()].sort() : [...new Set(general)]
  const cause = lines.join('\n').replace(/ *-> \[Help \d+\]|^\[ERROR\] /gm, '') || 'Maven failed, although no test did.'
  return cause.includes('offline mode') ? `${cause}\nFetch it in the plan: \`setup: ${setupCommand}\`` : cause
}

/**
 * Names a part of Maven's own test machinery that is not on this machine. A POM can ask for any version of anything,
 * so the log alone doesn't decide: the local repository must have no usable copy at all.
 */
export async function findAbsentTool(context: ExecContext, log: string): Promise<string | undefined> {
  const [, name, version] =
    /offline mode and the artifact org\.apache\.maven\.\w+:(maven-(?:resources|compiler|surefire)-plugin|surefire-(?:junit[\w-]*|testng)):\w+:([\w.-]+) has not/.exec(
      log,
    ) ?? []
  if (!name || log.includes(' T E S T S')) return undefined
  const { stdout } = await context.exec(['mvn', '-B', '-o', '-X', 'validate'], { cwd: '/' })
  const repository = /Using local repository at (.+)/.exec(plainText(stdout))?.[1]
  if (!repository) return undefined
  const { stdout: jars } = await context.exec(['find', `${repository}/org/apache/maven`, '-name', '*.jar'], {
    cwd: '/',
  })
  const has = (pattern: RegExp, ending = '') =>
    jars.split('\n').some((jar) => pattern.test(posix.basename(jar)) && jar.endsWith(ending))
  if (name.startsWith('maven-')) return has(new RegExp(`^${name}-`)) ? undefined : name
  return has(/^surefire-(junit|testng)/, `-${version}.jar`) ? undefined : name
}
