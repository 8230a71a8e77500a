import { join } from 'node:path'
import { z } from 'zod'
import {
  Container,
  createHostRoot,
  DockerfileInterpreter,
  hashFiles,
  isRootUser,
  prepareImageRoot,
  type RootFileSystem,
  type Runtime,
  upperFolder,
  writeHostRootLayer,
  writeLayer,
} from '../../../environment/index.js'
import type { HarborEnvironment } from '../../../plan/index.js'
import type { Store } from '../../../store/index.js'
import { emptyFolder, hashOf, readJson, removePath, writeJson } from '../../../support/index.js'
import type { LoadedTask } from './load.js'
import { limitedNetwork } from './network.js'

/** What the containers of one attempt have in common. */
export interface TaskContext {
  task: LoadedTask
  runtime: Runtime
  /** The benchmark's folder on this machine. */
  work: string
  warn(message: string): void
}

type Source = HarborEnvironment['source']

const builtOnHost = z.object({
  seed: z.string(),
  env: z.record(z.string(), z.string()),
  workdir: z.string(),
  user: z.string().optional(),
  entrypoint: z.array(z.string()),
  misses: z.array(z.string()),
})

// One benchmark has one store. Its attempts share each build, and each failure to build.
const builds = new WeakMap<Store, Map<string, Promise<RootFileSystem>>>()

/** The root file system of one of a task's environments, built when it is first asked for. */
export async function buildRoot(context: TaskContext, { source, workdir }: HarborEnvironment): Promise<RootFileSystem> {
  const { task, runtime } = context
  const known = builds.get(runtime.store) ?? new Map<string, Promise<RootFileSystem>>()
  const key = hashOf([source.name, source.context, task.hostTools && task.root])
  const build = () => {
    runtime.onActivity(`building ${source.name ?? source.context ?? 'the environment'}`)
    return task.hostTools ? buildOnHost(context, source) : prepareImageRoot(source, runtime.signal)
  }
  const pending = known.get(key) ?? build()
  builds.set(runtime.store, known.set(key, pending))
  const root = await pending.catch((error) => {
    if (runtime.signal.aborted) known.delete(key)
    throw error
  })
  return { ...root, workdir: workdir ?? root.workdir }
}

async function buildOnHost(context: TaskContext, source: Source): Promise<RootFileSystem> {
  const { task, runtime, work, warn } = context
  const root = createHostRoot(runtime.sandboxPolicy.hidden)
  const folder = join(work, 'roots', hashOf([task.root, source.context && hashFiles(source.context), root]))
  const made: z.infer<typeof builtOnHost> =
    readJson(`${folder}.json`, builtOnHost) ?? (await runDockerfile(context, root, source, folder))
  const { misses, ...settings } = made
  for (const miss of misses) warn(miss)
  // A Dockerfile's own PATH would lose this machine's tools.
  const path = new Set([made.env.PATH ?? [], root.env.PATH ?? []].flat().join(':').split(':'))
  return { ...root, ...settings, env: { ...root.env, ...made.env, PATH: [...path].join(':') } }
}

async function runDockerfile({ task, runtime }: TaskContext, root: RootFileSystem, source: Source, folder: string) {
  const { context, timeoutMs } = source
  writeHostRootLayer(upperFolder(emptyFolder(folder)))
  const network = context ? limitedNetwork('public') : undefined
  const container = await Container.start(root, folder, { hidden: runtime.sandboxPolicy.hidden, network })
  try {
    const options = { scratch: join(folder, 'scratch'), timeoutMs, signal: runtime.signal }
    const plain = { env: {}, workdir: root.workdir, user: undefined, entrypoint: [], misses: [] }
    const settings = context ? await new DockerfileInterpreter(container, context, options).run() : plain
    const users = [settings.user, ...task.steps.flatMap(({ agent, verifier }) => [agent.user, verifier.user])]
    const names = users.flatMap((user) => (isRootUser(user) ? [] : (/^[a-z_][\w.-]*/i.exec(user ?? '') ?? [])))
    // The base image would have had these users, and with no Dockerfile nothing says whose the working folder is.
    const script =
      'for name; do id "$name" || useradd -m "$name"; done; [ -z "$0" ] || { mkdir -p "$0"; chmod 777 "$0"; }'
    const argv = ['/bin/sh', '-c', script, context ? '' : (task.environment.workdir ?? root.workdir), ...names]
    await container.run({ argv, cwd: '/', env: root.env })
    const made = { ...settings, seed: await writeLayer(runtime.store, await container.captureLayer(runtime.store)) }
    writeJson(`${folder}.json`, made)
    return made
  } finally {
    container.stop()
    removePath(folder)
  }
}
