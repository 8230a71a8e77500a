import { execFileSync, fork } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, cpSync, mkdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Runtime } from '../../../environment/index.js'
import {
  bubblewrap,
  findProgram,
  killProcess,
  measureSeal,
  overlayModes,
  type SandboxPolicy,
  type Seal,
} from '../../../sandbox/index.js'
import { stateFolder } from '../../../store/index.js'
import { CannotRunError, listFolder, messageOf } from '../../../support/index.js'
import { graderFile, testParts } from '../export/chain-record.js'
import { checksUser } from '../export/scripts.js'
import { openJobGrading, type Score, scoreJob, Ungradable, type VerifierJob } from './job.js'

export interface VerifierPaths {
  tests: string
  workdir: string
  logs: string
}

type ChildReply = { score: Score } | { error: string; isUngradable?: boolean }

/** These lead to caches that only the image's own user may write. */
const cacheVariable = /^(GOPATH|GOMODCACHE|GOCACHE|XDG_\w+_HOME|npm_config_cache|PIP_CACHE_DIR|UV_CACHE_DIR)$/

/** Grades where the code under test cannot write the reward: in a sandbox, or else as another user. */
export async function scoreConfined(job: VerifierJob, paths: VerifierPaths): Promise<Score> {
  let whyNoSandbox: string | undefined
  const adaptRuntime = async (runtime: Runtime): Promise<Runtime> => {
    const sandboxPolicy = hideTaskFolders(runtime.sandboxPolicy, job, paths)
    if (runtime.sandbox.name !== 'none') return { ...runtime, sandboxPolicy }
    const { sandbox, reason } = await measureNestedSeal(sandboxPolicy, job)
    whyNoSandbox = reason
    return { ...runtime, sandboxPolicy, sandbox }
  }
  {
    using grading = await openJobGrading(job, { adaptRuntime })
    if (whyNoSandbox === undefined) return await scoreJob(grading, job)
  }
  return scoreAsOtherUser(job, paths, whyNoSandbox)
}

function hideTaskFolders(policy: SandboxPolicy, { folder }: VerifierJob, { tests, workdir, logs }: VerifierPaths) {
  const outside = policy.hidden.filter((path) => !path.startsWith(`${folder}/`))
  const hidden = [folder, join(tests, testParts.checks), workdir, logs, ...outside]
  return { ...policy, hidden, tools: [...policy.tools, join(tests, testParts.grader)] }
}

/** Tries the forms of bubblewrap that may still work inside a container. */
function measureNestedSeal(policy: SandboxPolicy, { folder }: VerifierJob): Promise<Seal> {
  const program = findProgram('bwrap')
  const nested = program ? overlayModes.map((overlays) => bubblewrap(program, overlays, false)) : []
  return measureSeal(policy, stateFolder(), [join(folder, testParts.record)], nested)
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
  const inherited = Object.entries(process.env).filter(([name]) => !cacheVariable.test(name))
  const env = { ...Object.fromEntries(inherited), HOME: home, USER: checksUser.name, LOGNAME: checksUser.name }
  const before = listProcesses(checksUser.id)
  const child = fork(join(grader, graderFile), [], { cwd: job.folder, env, uid: checksUser.id, gid: checksUser.id })
  const replies: ChildReply[] = []
  child.on('message', (reply: ChildReply) => replies.push(reply))
  child.send(job)
  await once(child, 'close')
  // Some shared folders ignore permissions, so nothing that the checks started may outlive them.
  for (let pass = 0; pass < 100; pass++) {
    const strays = listProcesses(checksUser.id).filter((pid) => !before.includes(pid))
    if (strays.length === 0) break
    strays.forEach(killProcess)
  }
  const reply: ChildReply = replies[0] ?? { error: 'The grader ended before it had a verdict.' }
  if ('error' in reply) throw reply.isUngradable ? new Ungradable(reply.error) : new CannotRunError(reply.error)
  return reply.score
}

/** The other end of `scoreAsOtherUser`. */
export async function serveAsOtherUser(): Promise<void> {
  const [job] = (await once(process, 'message')) as [VerifierJob]
  // This signal would open a debugger for whoever sent it.
  process.on('SIGUSR1', () => {})
  const scoreHere = async () => {
    using grading = await openJobGrading(job)
    return await scoreJob(grading, job)
  }
  const reply: ChildReply = await scoreHere().then(
    (score) => ({ score }),
    (error) => ({ error: messageOf(error), isUngradable: error instanceof Ungradable }),
  )
  process.send?.(reply, () => process.disconnect())
}

function listProcesses(user: number): number[] {
  const isTheirs = (pid: number) => statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid === user
  return listFolder('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && isTheirs(pid))
}
