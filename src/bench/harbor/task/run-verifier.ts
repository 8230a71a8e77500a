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
import type { SecretMask, Store } from '../../../store/index.js'
import { CannotRunError, clipStart, emptyFolder, isWithin, plainText, removePath } from '../../../support/index.js'
import { collectArtifacts, deliverArtifacts, saveArtifacts } from './artifacts.js'
import { TaskContainer } from './container.js'
import { copyFolders } from './copy-folders.js'
import { testScript } from './load.js'
import { limitedNetwork } from './network.js'
import { isOffScale, readRewards, readTests } from './reward.js'

/** The verifier's own paths. It sees nothing that the agent put there. */
const sealed = ['/tests', '/logs/verifier', '/solution']
/** These lead to a process's root and to whatever it has open. */
const openFiles = /^\/(proc|dev\/(fd|std(in|out|err)))$/
const output = 'test-stdout.txt'

export interface VerifierInput {
  /** Holds the work to be graded. */
  agentContainer: TaskContainer
  step: HarborStep
  /** A folder to work in, and one for the logs and artifacts. */
  home: string
  results: string
  mask: SecretMask
}

export interface VerifierResult {
  rewards: Record<string, number>
  tests: ReturnType<typeof readTests>
}

/** Runs a step's verifier in a container that is thrown away after: a copy of the agent's, or a separate one. */
export async function runVerifier(input: VerifierInput): Promise<VerifierResult> {
  const { agentContainer, step, home, results, mask } = input
  const { verifier, name } = step
  const { task, warn } = agentContainer.context
  for (const { command, user, timeout_sec: limit } of verifier.collect) {
    const result = await agentContainer.runScript(command, { user, timeoutMs: secondsToMs(limit) })
    if (result.code !== 0) warn(`In ${task.name}, the collect command \`${command}\` ${result.description}`)
  }
  const collected = await collectArtifacts(agentContainer, step.artifacts)
  saveArtifacts(collected, join(results, 'artifacts'))
  const container = await openVerifierContainer(agentContainer, step, home)
  try {
    if (verifier.environment) {
      await container.initialise()
      await container.awaitHealth(verifier.environment.healthcheck, "The verifier's")
      await deliverArtifacts(container, collected)
    }
    const [logs, whose] = [container.makeFolder('logs', 0o777), `The verifier of step ${name}`]
    const isBundled = verifier.isBundled && (!task.hostTools || verifier.environment?.source.context !== undefined)
    if (isBundled) await container.runAsRoot(`chmod +x ${testScript}`)
    const tests = isBundled
      ? []
      : [{ path: '/tests', source: copyFolders(verifier.tests, container.makeFolder('tests'), 'test.sh') }]
    const result = await container.runScript(`${testScript} >/logs/verifier/${output} 2>&1`, {
      user: verifier.user,
      env: fillVariables(task, verifier.env),
      timeoutMs: verifier.timeoutMs,
      binds: [...tests, { path: '/logs/verifier', source: logs }].map((bind) => ({ ...bind, writable: true })),
    })
    container.instance.stop()
    const printed = mask(plainText(String(readInRoot(logs, output) ?? '')))
    saveLogs(logs, join(results, 'verifier'), printed)
    // One that ran out of time may have left a provisional reward.
    const rewards = result.ended ? undefined : readRewards(logs, whose)
    if (rewards && isOffScale(rewards))
      warn(`In ${task.name}, step ${name} has a reward above 1, which is no pass. Give it a \`reward\` from 0 to 1.`)
    if (rewards) return { rewards, tests: readTests(logs) }
    const ending = result.ended
      ? result.description
      : `wrote neither reward.txt nor reward.json in /logs/verifier, and ${result.description}`
    throw new CannotRunError(`${whose} ${ending}\n${clipStart(printed.trim(), 1500)}`.trim())
  } finally {
    container.instance.stop()
    removePath(home)
  }
}

async function openVerifierContainer(agentContainer: TaskContainer, { verifier }: HarborStep, home: string) {
  const { context, instance, environment } = agentContainer
  const { store } = context.runtime
  const isOffline = verifier.allowedHosts !== 'public' && verifier.allowedHosts.length === 0
  const own = isOffline ? undefined : limitedNetwork(verifier.allowedHosts)
  if (verifier.environment) return TaskContainer.open(context, verifier.environment, { home, network: own })
  const layer = await withoutSealed(store, await instance.captureLayer(store), instance.root)
  // It may have to talk to a server that the step left running, which has no part in its files or processes.
  return TaskContainer.open(context, environment, { home, layer, network: instance.isBusy ? instance : own })
}

/** A link into /tests would pass the expected output off as the agent's own, and one to a reward file could write it. */
async function withoutSealed(store: Store, { facts, files }: ContainerLayer, { lowers }: RootFileSystem) {
  const layer = { facts, files }
  const isSealed = (path: string) => sealed.some((folder) => isWithin(path, folder))
  const planted = [...facts.keys()].filter((path) => isSealed(`/${path}`))
  dropFromLayer(layer, planted)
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
  const linksIn = [...links.keys()].filter((path) => leadsIn(resolveInRoot(targetAt, path, leadsIn).path))
  dropFromLayer(layer, linksIn)
  return layer
}

function saveLogs(logs: string, folder: string, printed: string): void {
  const isLeftOut = (path: string) =>
    hasNonUtf8Name(path) || lstatSync(path).isSymbolicLink() || path === join(logs, output)
  copyTree(logs, emptyFolder(folder), { isLeftOut })
  writeFileSync(join(folder, output), printed)
}
