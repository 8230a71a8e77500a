import { lstatSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  type ContainerLayer,
  copyTree,
  decodeLayerPath,
  dropFromLayer,
  hasNonUtf8Name,
  type RootFileSystem,
  readInRoot,
  readLayerLinks,
  readLinkTarget,
  resolveInRoot,
} from '../../../environment/index.js'
import { fillVariables, type HarborStep, secondsToMs } from '../../../plan/index.js'
import type { NetworkAddress } from '../../../sandbox/index.js'
import type { SecretMask, Store } from '../../../store/index.js'
import { CannotRunError, clipStart, emptyFolder, isWithin, plainText, removePath } from '../../../support/index.js'
import { collectArtifacts, deliverArtifacts, saveArtifacts } from './artifacts.js'
import { TaskContainer } from './container.js'
import { copyFolders } from './copy-folders.js'
import { testScript } from './load.js'
import { allowsConnection } from './network.js'
import { isOffScale, readRewards, readTests } from './reward.js'

/** The verifier's own places. Nothing that the agent put there is in its sight. */
const sealed = ['/tests', '/logs/verifier', '/solution']
/** These lead to a process's root and to whatever it has open. */
const openFiles = /^\/(proc|dev\/(fd|std(in|out|err)))$/
const output = 'test-stdout.txt'

export interface VerifierInput {
  /** Holds the work to be graded. */
  agents: TaskContainer
  step: HarborStep
  /** A folder to work in, and one for the logs and artifacts. */
  home: string
  results: string
  mask: SecretMask
}

/** Runs a step's verifier in a container that is thrown away after: a copy of the agent's, or a separate one. */
export async function runVerifier({ agents, step, home, results, mask }: VerifierInput) {
  const { verifier, name } = step
  const { task, warn } = agents.context
  for (const { command, user, timeout_sec: limit } of verifier.collect) {
    const ran = await agents.runScript(command, { user, timeoutMs: secondsToMs(limit) })
    if (ran.code !== 0) warn(`In ${task.name}, the collect command \`${command}\` ${ran.description}`)
  }
  const collected = await collectArtifacts(agents, step.artifacts)
  saveArtifacts(collected, join(results, 'artifacts'))
  const box = await openVerifierContainer(agents, step, home)
  try {
    if (verifier.environment) {
      await box.initialise()
      await box.awaitHealth(verifier.environment.healthcheck, "The verifier's")
      await deliverArtifacts(box, collected)
    }
    const [logs, whose] = [box.makeFolder('logs', 0o777), `The verifier of step ${name}`]
    const isBundled = verifier.isBundled && (!task.hostTools || verifier.environment?.source.context !== undefined)
    if (isBundled) await box.runAsRoot(`chmod +x ${testScript}`)
    const tests = isBundled
      ? []
      : [{ path: '/tests', source: copyFolders(verifier.tests, box.makeFolder('tests'), 'test.sh') }]
    const ran = await box.runScript(`${testScript} >/logs/verifier/${output} 2>&1`, {
      user: verifier.user,
      env: fillVariables(task, verifier.env),
      timeoutMs: verifier.timeoutMs,
      binds: [...tests, { path: '/logs/verifier', source: logs }].map((bind) => ({ ...bind, writable: true })),
    })
    box.container.stop()
    const printed = mask(plainText(String(readInRoot(logs, output) ?? '')))
    keepLogs(logs, join(results, 'verifier'), printed)
    // One that ran out of time may have left a provisional reward.
    const rewards = ran.ended ? undefined : readRewards(logs, whose)
    if (rewards && isOffScale(rewards))
      warn(`In ${task.name}, step ${name} has a reward above 1, which is no pass. Give it a \`reward\` from 0 to 1.`)
    if (rewards) return { rewards, tests: readTests(logs) }
    const ending = ran.ended
      ? ran.description
      : `wrote neither reward.txt nor reward.json in /logs/verifier, and ${ran.description}`
    throw new CannotRunError(`${whose} ${ending}\n${clipStart(printed.trim(), 1500)}`.trim())
  } finally {
    box.container.stop()
    removePath(home)
  }
}

async function openVerifierContainer(
  agents: TaskContainer,
  { verifier }: HarborStep,
  home: string,
): Promise<TaskContainer> {
  const { context, container, environment } = agents
  const { store } = context.host
  const isShut = verifier.reach !== 'public' && verifier.reach.length === 0
  const own = isShut
    ? undefined
    : { admits: (address: NetworkAddress) => allowsConnection(verifier.reach, address), local: [] }
  if (verifier.environment) return TaskContainer.open(context, verifier.environment, { home, network: own })
  const layer = await withoutSealed(store, await container.captureLayer(store), container.root)
  // It may have to talk to a server that the step left running, which has no part in its files or processes.
  return TaskContainer.open(context, environment, { home, layer, network: container.isBusy ? container : own })
}

/** A link into /tests would pass the expected output off as the agent's own, and one to a reward file could write it. */
async function withoutSealed(
  store: Store,
  { facts, files }: ContainerLayer,
  { lowers }: RootFileSystem,
): Promise<ContainerLayer> {
  const layer = { facts, files }
  const isSealed = (path: string) => sealed.some((folder) => isWithin(path, folder))
  dropFromLayer(
    layer,
    [...facts.keys()].filter((path) => isSealed(`/${path}`)),
  )
  if (facts.has('logs')) {
    files.delete('logs')
    facts.set('logs', ['folder', 0o755, 0, 0, 0])
  }
  // Followed in the copy, since the agent's container may differ from it or be changing.
  const links = await readLayerLinks(store, layer)
  const targetAt = (path: string) => {
    if (facts.has(path.slice(1))) return links.get(path.slice(1))
    const lower = lowers.find(({ at }) => isWithin(path, at))
    return lower && readLinkTarget(join(lower.source, decodeLayerPath(path.slice(lower.at.length))))
  }
  const leadsIn = (path: string) => isSealed(path) || openFiles.test(path)
  dropFromLayer(
    layer,
    [...links.keys()].filter((path) => leadsIn(resolveInRoot(targetAt, path, leadsIn).path)),
  )
  return layer
}

function keepLogs(logs: string, folder: string, printed: string): void {
  const isLeftOut = (path: string) =>
    hasNonUtf8Name(path) || lstatSync(path).isSymbolicLink() || path === join(logs, output)
  copyTree(logs, emptyFolder(folder), { isLeftOut })
  writeFileSync(join(folder, output), printed)
}
