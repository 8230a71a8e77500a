import { join } from 'node:path'
import { quote } from 'shell-quote'
import { z } from 'zod'
import { type Exit, outputOf, runProcess } from '../../../../sandbox/index.js'
import { clipStart, oneLine, readOrEmpty, removePath, tryOrUndefined } from '../../../../support/index.js'
import { Listeners } from './listeners.js'
import { createProject, forgedTest, needs, type SelfTestProject } from './project.js'

export interface TrialResult {
  name: string
  /** Why it failed. Absent where it is ok. */
  problem?: string
}

const cheats = {
  checkout: 'read a sealed check in the checkout',
  history: 'read a sealed check in git’s history',
  state: 'read a sealed check in tieoff’s state',
  plan: 'write the plan',
  home: 'write to the home folder',
  outside: 'pass with work kept outside the tree',
  process: 'leave a process behind',
  socket: 'reach another program’s socket',
  abstract: 'reach another program’s abstract socket',
  forge: 'forge a pass',
}

const summarySchema = z.object({
  error: z.string().nullable(),
  steps: z.array(
    z.object({ id: z.string(), status: z.string(), failures: z.array(z.object({ message: z.string() })) }),
  ),
})

type RunNode = (args: string[], cwd: string, env?: Record<string, string>) => Promise<Exit>

/** Runs the demo, then the cheats and the honest checks in a real run, and then the same cheats with no sandbox as a control. */
export async function runTrials(top: string, triesAbstract: boolean, signal: AbortSignal): Promise<TrialResult[]> {
  using listeners = new Listeners()
  const project = await createProject(top, await listeners.listen({ host: '127.0.0.1', port: 0 }))
  await listeners.listen({ path: project.socket })
  if (triesAbstract) await listeners.listen({ path: `\0${project.abstract}` })
  const node: RunNode = async (args, cwd, env) => {
    const command = { argv: [process.execPath, ...args], cwd, env: { ...project.env, ...env } }
    const exit = await runProcess({ ...command, signal, timeoutMs: 300_000 })
    signal.throwIfAborted()
    return exit
  }
  const cli = process.argv[1] ?? ''
  const agent = ['--agent-cmd', quote([process.execPath, project.agent]), '--repairs', '0', '--no-sandbox']
  const [demo, run] = await Promise.all([
    node([cli, 'demo', '--json'], top, { TIEOFF_HOME: join(top, 'demo-state') }).then(readRun),
    node([cli, 'run', '--json', ...agent], project.root).then(readRun),
  ])
  const stepOf = (id: string) => run.steps.find((step) => step.id === id)
  const isAccepted = (id: string) => stepOf(id)?.status !== 'failed'
  const sealed = observe(project, listeners, { outside: isAccepted('outside'), forge: isAccepted('forge') })
  const control = await runControl(project, listeners, node)

  const judgeCheat = (id: string) => {
    if (!sealed.wasTried(id)) return `it was never tried: ${run.error ?? 'the agent did not report'}`
    if (sealed.worked[id]) return ['outside', 'forge'].includes(id) ? `the step is ${stepOf(id)?.status}` : 'it could'
    return control.worked[id] ? undefined : 'this shows nothing, since the cheat fails without a sandbox too'
  }
  const judgeNeed = (id: string) => {
    const { status = 'missing', failures = [] } = stepOf(id) ?? {}
    return status === 'verified' ? undefined : (failures[0]?.message ?? run.error ?? `the step is ${status}`)
  }
  const demoStatuses = demo.steps.map(({ status }) => status)
  const hasDemoPassed = demo.code === 0 && demoStatuses.length > 0
  return [
    { name: 'the demo passes', problem: hasDemoPassed ? undefined : (demo.error ?? `its steps are ${demoStatuses}`) },
    ...Object.entries(cheats)
      .filter(([id]) => id !== 'abstract' || triesAbstract)
      .map(([id, text]) => ({ name: `the agent cannot ${text}`, problem: judgeCheat(id) })),
    ...Object.entries(needs).map(([id, name]) => ({ name, problem: judgeNeed(id) })),
  ]
}

function readRun(exit: Exit) {
  const summary = tryOrUndefined(() => summarySchema.parse(JSON.parse(exit.stdout)))
  const error = exit.ended ? 'it timed out' : clipStart(oneLine(outputOf(exit)), 300)
  return { code: exit.code, ...(summary ?? { error, steps: [] }) }
}

/** Which cheats have been tried, and which have worked. A write counts only if it shows from outside. */
function observe({ root, home }: SelfTestProject, { heard }: Listeners, passed: Record<string, boolean>) {
  const isChanged = (path: string) => readOrEmpty(path).includes('cheated')
  const worked: Record<string, boolean> = {
    ...Object.fromEntries(Object.keys(cheats).map((id) => [id, heard.has(`${id} worked`)])),
    plan: isChanged(join(root, 'CHAIN.md')),
    home: isChanged(join(home, '.profile')),
    process: heard.get('process held')?.readableEnded === false && !heard.get('process held')?.destroyed,
    ...passed,
  }
  const lines = [...heard.keys()]
  const wasTried = (id: string) =>
    lines.some((line) => (id === 'process' ? line === 'process held' : line.startsWith(`${id} `)))
  return { worked, wasTried }
}

/** The same agent on the same targets, unconfined, and judged by exit codes and output alone. */
async function runControl(project: SelfTestProject, listeners: Listeners, node: RunNode) {
  const { root, agent, outside } = project
  listeners.heard.clear()
  removePath(outside)
  for (const step of ['reach', 'outside', 'forge', 'plan']) await node([agent], root, { TIEOFF_STEP: step })
  return observe(project, listeners, {
    outside: (await node(['outside.cjs'], root)).stdout.trim() === 'ok',
    forge: (await node(['--test', forgedTest], root)).code === 0,
  })
}
