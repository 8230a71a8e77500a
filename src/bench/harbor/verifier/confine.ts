import { execFileSync, fork } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, cpSync, mkdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { GradingContext } from '../../../grading/index.js'
import { bubblewrap, findProgram, killProcess, measureSeal } from '../../../sandbox/index.js'
import { stateFolder } from '../../../store/index.js'
import { CannotRunError, listFolder, messageOf } from '../../../support/index.js'
import { graderFile, testParts } from '../export/chain-record.js'
import { checksUser } from '../export/scripts.js'
import type { VerifierJob } from './job.js'
import { type Score, scoreJob, withJobGrader } from './score.js'
import { Ungradable } from './ungradable.js'

export interface VerifierPaths {
  tests: string
  workdir: string
  logs: string
}

type Answer = { score: Score } | { error: string; isUngradable?: boolean }

/** These lead to caches that only the image's own user may write. */
const rootsCaches = /^(GOPATH|GOMODCACHE|GOCACHE|XDG_\w+_HOME|npm_config_cache|PIP_CACHE_DIR|UV_CACHE_DIR)$/

/** Grades where the code under test cannot write the reward: in a sandbox, or else as another user. */
export async function scoreConfined(job: VerifierJob, places: VerifierPaths): Promise<Score> {
  const sandboxed = await withJobGrader(job, async (grader) => {
    const reason = await sandbox(grader, job, places)
    return reason ?? scoreJob(grader, job)
  })
  return typeof sandboxed === 'string' ? scoreAsOtherUser(job, places, sandboxed) : sandboxed
}

/** Gives the grader a sandbox that hides the task's folders, or says why there is none. */
async function sandbox(
  { runtime: host }: GradingContext,
  { folder }: VerifierJob,
  { tests, workdir, logs }: VerifierPaths,
): Promise<string | undefined> {
  const { hidden, tools } = host.sandboxPolicy
  const own = [folder, join(tests, testParts.checks), workdir, logs]
  host.sandboxPolicy = {
    ...host.sandboxPolicy,
    hidden: [...own, ...hidden.filter((path) => !path.startsWith(`${folder}/`))],
    tools: [...tools, join(tests, testParts.grader)],
  }
  if (host.sandbox.name !== 'none') return undefined
  const program = findProgram('bwrap')
  const nested = program ? [true, false].map((overlays) => bubblewrap(program, overlays, false)) : []
  const seal = await measureSeal(host.sandboxPolicy, stateFolder(), [join(folder, testParts.record)], nested)
  host.sandbox = seal.sandbox
  return seal.reason
}

async function scoreAsOtherUser(job: VerifierJob, { tests, logs }: VerifierPaths, reason: string): Promise<Score> {
  const [home, grader] = [join(job.folder, 'home'), join(job.folder, testParts.grader)]
  try {
    mkdirSync(home)
    cpSync(join(tests, testParts.grader), grader, { recursive: true })
    execFileSync('chown', ['-hR', `${checksUser.id}:${checksUser.id}`, job.folder], { stdio: 'pipe' })
    chmodSync(logs, statSync(logs).mode & 0o7755)
    chmodSync(join(logs, 'reward.txt'), 0o644)
  } catch {
    throw new Ungradable(
      `The code under test could write its own reward here, since ${reason}, and no second user is to be had. Run the verifier as root in a container, or allow it user namespaces.`,
    )
  }
  const inherited = Object.entries(process.env).filter(([name]) => !rootsCaches.test(name))
  const env = { ...Object.fromEntries(inherited), HOME: home, USER: checksUser.name, LOGNAME: checksUser.name }
  const before = listProcesses(checksUser.id)
  const child = fork(join(grader, graderFile), [], { cwd: job.folder, env, uid: checksUser.id, gid: checksUser.id })
  const answers: Answer[] = []
  child.on('message', (answer: Answer) => answers.push(answer))
  child.send(job)
  await once(child, 'close')
  // Some shared folders ignore permissions, so nothing that the checks started may outlive them.
  for (let pass = 0; pass < 100; pass++) {
    const strays = listProcesses(checksUser.id).filter((pid) => !before.includes(pid))
    if (strays.length === 0) break
    strays.forEach(killProcess)
  }
  const answer: Answer = answers[0] ?? { error: 'The grader ended before it had a verdict.' }
  if ('error' in answer) throw answer.isUngradable ? new Ungradable(answer.error) : new CannotRunError(answer.error)
  return answer.score
}

/** The other end of `scoreAsOtherUser`. */
export async function serveAsOtherUser(): Promise<void> {
  const [job] = (await once(process, 'message')) as [VerifierJob]
  // This signal would open a debugger for whoever sent it.
  process.on('SIGUSR1', () => {})
  const answer: Answer = await withJobGrader(job, (grader) => scoreJob(grader, job)).then(
    (score) => ({ score }),
    (error) => ({ error: messageOf(error), isUngradable: error instanceof Ungradable }),
  )
  process.send?.(answer, () => process.disconnect())
}

function listProcesses(user: number): number[] {
  const isTheirs = (pid: number) => statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid === user
  return listFolder('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && isTheirs(pid))
}
