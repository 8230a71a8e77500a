import type { Exit } from '../../sandbox/index.js'
import type { ExecContext, RunnerInvocation, SuiteRun } from '../runner.js'

class TimedOut extends Error {}

/** A site for a runner that starts several programs: the first to run out of time ends the whole run. */
export async function runSteps(
  site: ExecContext,
  env: RunnerInvocation['env'],
  steps: (site: ExecContext) => Promise<SuiteRun>,
): Promise<SuiteRun> {
  const exec: ExecContext['exec'] = async (argv, options = {}) => {
    // `Exit` keeps only the end of long output, and here all of it matters.
    let stdout = ''
    const onOutput = (text: string, stream: string) => {
      if (stream === 'stdout' && stdout.length < outputLimit) stdout += text
    }
    const exit: Exit = await site.exec(argv, { ...options, env: { ...env, ...options.env }, onOutput })
    if (exit.ended) throw new TimedOut()
    return { ...exit, stdout: stdout || exit.stdout }
  }
  try {
    return await steps({ ...site, env: { ...site.env, ...env }, exec })
  } catch (error) {
    if (error instanceof TimedOut) return { kind: 'timed-out' }
    throw error
  }
}

const outputLimit = 200_000_000

/** Asks outside the tree, where no file of the project can choose a toolchain. */
export async function isInstalled(site: ExecContext, versionCommand: string[]): Promise<boolean> {
  return (await site.exec(versionCommand, { cwd: '/' })).code === 0
}

export function hasNetwork(site: ExecContext): boolean {
  return site.env.TIEOFF_NETWORK === '1'
}
