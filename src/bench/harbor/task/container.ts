import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  type BindMount,
  Container,
  type ContainerLayer,
  type ContainerOptions,
  emptyLayer,
  extractLayer,
  openLayer,
  readInRoot,
  tieoffFolder,
  upload,
  upperFolder,
  usualPath,
} from '../../../environment/index.js'
import { fillVariables, type HarborEnvironment, type HarborHealthCheck, secondsToMs } from '../../../plan/index.js'
import type { Exit } from '../../../sandbox/index.js'
import {
  CannotRunError,
  clipStart,
  emptyFolder,
  formatDuration,
  Interrupted,
  plainText,
} from '../../../support/index.js'
import { copyFolders } from './copy-folders.js'
import { buildRoot, type TaskContext } from './root-filesystem.js'

export interface ScriptOptions {
  /** The image's, unless given. */
  user?: string
  env?: Record<string, string>
  timeoutMs?: number
  binds?: BindMount[]
}

export interface ScriptResult extends Pick<Exit, 'code' | 'ended'> {
  /** How it ended and the last that it printed, to follow its name in a message. */
  description: string
}

// What goes to a pipe would end a process that the script leaves running. Harbor gives its commands to bash.
const logged = `exec >>${tieoffFolder}/logs/output 2>&1; command -v bash >/dev/null && exec bash -c "$0"; exec sh -c "$0"`

/** One of a task's environments, running. */
export class TaskContainer {
  #scripts = 0

  private constructor(
    readonly context: TaskContext,
    readonly environment: HarborEnvironment,
    public instance: Container,
    readonly home: string,
    private readonly options: ContainerOptions,
  ) {}

  /** Starts on `layer`, or as the environment was built. */
  static async open(
    context: TaskContext,
    environment: HarborEnvironment,
    { home, layer, network }: { home: string; layer?: ContainerLayer } & Pick<ContainerOptions, 'network'>,
  ): Promise<TaskContainer> {
    const { store, sandboxPolicy } = context.runtime
    const root = await buildRoot(context, environment)
    const first = layer ?? (root.seed ? await openLayer(store, root.seed) : emptyLayer())
    await extractLayer(store, first, upperFolder(emptyFolder(home)))
    const options = { hidden: sandboxPolicy.hidden, network }
    return new TaskContainer(context, environment, await Container.start(root, home, options), home, options)
  }

  /** Starts again on the same layer, after its processes have all been ended. */
  async restart(): Promise<void> {
    this.instance.stop()
    this.instance = await Container.start(this.instance.root, this.home, this.options)
  }

  get workdir(): string {
    return this.instance.root.workdir
  }

  get variables(): Record<string, string> {
    return { ...this.instance.root.env, ...fillVariables(this.context.task, this.environment.env) }
  }

  /** Runs a shell command in the working folder. */
  async runScript(command: string, { user, env, timeoutMs, binds = [] }: ScriptOptions = {}): Promise<ScriptResult> {
    const logs = this.makeFolder(`script-${++this.#scripts}`, 0o777)
    const exit = await this.instance.run({
      argv: ['/bin/sh', '-c', logged, command],
      cwd: this.workdir,
      env: { ...this.variables, ...env },
      user: user ?? this.instance.root.user,
      binds: [...binds, { path: `${tieoffFolder}/logs`, source: logs, writable: true }],
      signal: this.context.runtime.signal,
      timeoutMs,
    })
    if (exit.ended === 'aborted') throw new Interrupted()
    const output = plainText(`${readInRoot(logs, 'output') ?? ''}${exit.stderr}`).trim()
    const ending = exit.ended ? `did not end within ${formatDuration(timeoutMs ?? 0)}` : `exited with ${exit.code}`
    return { ...exit, description: output ? `${ending}: ${clipStart(output, 2000)}` : `${ending}.` }
  }

  /** Copies one of the task's folders over the working folder. */
  uploadFolder(folder: string): Promise<void> {
    const copy = copyFolders([folder], this.makeFolder('given'), 'setup.sh', { ignoring: false })
    return upload(this.instance, copy, this.workdir)
  }

  /** Runs one of tieoff's own scripts as root. */
  async runAsRoot(script: string, ...words: string[]): Promise<void> {
    await this.instance.run({ argv: ['/bin/sh', '-c', script, 'sh', ...words], cwd: '/', env: { PATH: usualPath } })
  }

  /** Does what a container engine and Harbor do at the start: the folders, then the image's entry point. */
  async initialise(): Promise<void> {
    const { entrypoint, user } = this.instance.root
    const logs = '/logs/agent /logs/verifier /logs/artifacts'
    await this.runAsRoot(`mkdir -p "$1" ${logs}; chmod 777 ${logs}`, this.workdir)
    if (entrypoint.length === 0) return
    const argv = ['/bin/sh', '-c', '"$@" sh -c "sleep infinity" >/dev/null 2>&1 &', 'sh', ...entrypoint]
    await this.instance.run({ argv, cwd: this.workdir, env: this.variables, user })
  }

  /** `whose` begins the message of a check that does not pass. */
  async awaitHealth(check: HarborHealthCheck | undefined, whose: string, user?: string): Promise<void> {
    const { signal } = this.context.runtime
    const graceEnd = Date.now() + secondsToMs(check?.start_period_sec ?? 0)
    for (let failures = 0; check; ) {
      const isEarly = Date.now() < graceEnd
      const result = await this.runScript(check.command, { user, timeoutMs: secondsToMs(check.timeout_sec) })
      if (result.code === 0) return
      if (!isEarly && ++failures >= check.retries)
        throw new CannotRunError(`${whose} health check, \`${check.command}\`, ${result.description}`)
      const pause = secondsToMs(isEarly ? check.start_interval_sec : check.interval_sec)
      await sleep(pause, undefined, { signal }).catch(() => {})
    }
  }

  /** A new, empty folder beside the layer. */
  makeFolder(name: string, mode = 0o755): string {
    const path = emptyFolder(join(this.home, name))
    chmodSync(path, mode)
    return path
  }
}
