import { closeSync, openSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { quote } from 'shell-quote'
import {
  type Command,
  type Exit,
  type Gateway,
  isLoopback,
  killProcess,
  type NetworkAddress,
  openGateway,
  runProcess,
} from '../../sandbox/index.js'
import type { FileEntry, Store } from '../../store/index.js'
import { CannotRunError, isRealFolder, isWithin, listFolder, readOrEmpty, realPath } from '../../support/index.js'
import { type ContainerLayer, readLayer } from './layer.js'
import { type BindMount, planMounts, removeMountPoints, systemMounts } from './mounts.js'
import {
  makeFolder,
  mergedFolder,
  type NamespaceKeeper,
  requireProgram,
  startContainerProcess,
  startKeeper,
  upperFolder,
} from './namespace-keeper.js'
import { type RootFileSystem, usualPath } from './root.js'
import { type ContainerUser, findUser, switchUserPrefix } from './users.js'

export interface ContainerOptions {
  /** Places of this machine to cover, wherever they would show. */
  hidden: string[]
  /** A route to the addresses that `admits` lets through and to the `local` ports, or another container's network. */
  network?: { admits(address: NetworkAddress): boolean; local: NetworkAddress[] } | Container
}

interface ContainerCommand extends Omit<Command, 'asNobody'> {
  user?: string
  binds?: BindMount[]
}

// The first process adopts the others, and cannot be killed from inside.
const idleScript = `echo ready; while sleep 86400 || [ $? -gt 128 ]; do :; done`
// These would affect the programs that set the container up, so they are set last.
const affectsLaunchers = /^(PATH|LD_\w+|GCONV_PATH|LOCPATH|BASH_ENV|ENV)$/

/** A root file system under a writable layer, with its own processes and loopback. What a command starts lives on in it. */
export class Container {
  /** Its root, for tieoff to read. */
  readonly top: string
  readonly #known = new Map<string, FileEntry>()
  /** Its first process, by its id on this machine. */
  #first = ''
  #points: string[] = []

  private constructor(
    readonly root: RootFileSystem,
    private readonly home: string,
    private readonly keeper: NamespaceKeeper,
    private readonly hidden: string[],
    private readonly end: () => void,
  ) {
    this.top = `/proc/${keeper.pid}/root${mergedFolder(home)}`
  }

  /** Starts on the layer that lies at `upperFolder(home)`. */
  static async start(root: RootFileSystem, home: string, { hidden, network }: ContainerOptions): Promise<Container> {
    for (const path of systemMounts) makeFolder(upperFolder(home), path)
    const ending = new AbortController()
    let gateway: Gateway | undefined
    const end = () => {
      ending.abort()
      gateway?.close()
    }
    try {
      const beside = network instanceof Container ? network.keeper : undefined
      if (network && !(network instanceof Container))
        gateway = await openGateway(network.admits, network.local.filter(isLoopback))
      const keeper = await startKeeper(root, home, { gateway: gateway?.folder, beside, signal: ending.signal })
      const container = new Container(root, home, keeper, hidden, end)
      const first = [requireProgram('bwrap'), '--unshare-pid', '--as-pid-1', '--die-with-parent', '--info-fd', '4']
      const mounts = [...container.#planMounts([]).argv, '--chdir', '/', '--', '/bin/sh', '-c', idleScript]
      const argv = [...keeper.commandPrefix, '/bin/sh', '-c', 'exec "$@" 4>&1', 'sh', ...first, ...mounts]
      container.#first = (await startContainerProcess(argv, /"child-pid": (\d+).*ready\n/s, ending.signal))[1] ?? ''
      return container
    } catch (error) {
      end()
      throw error
    }
  }

  /** Whether a command has left a process behind. */
  get isBusy(): boolean {
    return this.#listProcesses().length > 0
  }

  get isUp(): boolean {
    return isAlive(this.#first)
  }

  findUser(written: string | undefined): ContainerUser {
    const user = findUser(this.top, written)
    return user.uid === 0 ? { ...user, home: this.root.home ?? user.home } : user
  }

  /** Runs a command as root, or as `user`. If it is ended early, so is all that it started. */
  async run({ user: written, binds = [], ...command }: ContainerCommand): Promise<Exit> {
    const user = this.findUser(written)
    const variables = Object.entries({ HOME: user.home, ...command.env, ...proxySettings(this.keeper.proxy) })
    const late = variables.flatMap(([name, value]) =>
      affectsLaunchers.test(name) ? `export ${name}=${quote([value])};` : [],
    )
    const env = { ...Object.fromEntries(variables.filter(([name]) => !affectsLaunchers.test(name))), PATH: usualPath }
    const plan = this.#planMounts(binds, user.uid)
    // An agent may have removed the working folder, and is still to be graded.
    const enter = `exec 9<&-; cd "$0" 2>/dev/null || { mkdir -p "$0" && cd "$0"; } || exit 1; ${late.join(' ')} exec "$@"`
    const argv = [
      ...[...this.keeper.commandPrefix, '/bin/sh', '-c', `exec "$@" 9</proc/${this.#first}/ns/pid`, 'sh'],
      ...[requireProgram('bwrap'), '--pidns', '9', ...plan.argv, '--chdir', '/', '--', ...switchUserPrefix(user)],
      ...['/bin/sh', '-c', enter, command.cwd, ...command.argv],
    ]
    const before = this.#listProcesses()
    const exit = await runProcess({ ...command, argv, cwd: '/', env })
    if (exit.ended && !(await this.#killAllBut(before))) this.stop()
    if (!exit.ended && !exit.stdout && /^(bwrap|nsenter): .*\n$/.test(exit.stderr))
      throw new CannotRunError(`A command did not start in the container. ${exit.stderr.trim()}`)
    this.#points.push(...plan.points)
    if (this.isUp && !this.isBusy) removeMountPoints(this.top, this.#points.splice(0))
    return exit
  }

  /** All that has been written so far. */
  async captureLayer(store: Store): Promise<ContainerLayer> {
    const upper = upperFolder(this.home)
    const fixed = [...systemMounts, ...this.root.shown, ...this.hidden]
    const held = openSync(upper, 'r')
    try {
      const skips = (path: string) => fixed.includes(`/${path}`)
      const lostIn = (path: string) => this.#lostIn(`/${path}`)
      return { ...(await readLayer(store, held, { skips, lostIn, known: this.#known })), wasBusy: this.isBusy }
    } finally {
      closeSync(held)
    }
  }

  /** Returns once every process in it has gone. */
  stop(): void {
    // The end of the first process ends the others too.
    if (this.isUp) killProcess(Number(this.#first))
    const nap = new Int32Array(new SharedArrayBuffer(4))
    for (let naps = 0; this.isUp && naps < 2500; naps++) Atomics.wait(nap, 0, 0, 2)
    this.#first = ''
    this.end()
  }

  /** By their ids inside, without the first process and its `sleep`. */
  #listProcesses(first = this.#first): string[] {
    const proc = `/proc/${first}/root/proc`
    const isOwn = (pid: string) => pid === '1' || /\) \S \d+ 1 1 /.test(readStatus(proc, pid))
    return listFolder(proc).filter((pid) => /^\d+$/.test(pid) && !isOwn(pid) && isAlive(pid, proc))
  }

  /** False if new processes keep coming. */
  async #killAllBut(spared: string[]): Promise<boolean> {
    const first = this.#first
    for (let tries = 0; tries < 5; tries++) {
      const targets = this.#listProcesses(first).filter((pid) => !spared.includes(pid))
      if (targets.length === 0) return true
      const inside = [...this.keeper.commandPrefix, requireProgram('nsenter'), '--target', first, '--pid', '--']
      const argv = [...inside, '/bin/sh', '-c', `kill -9 ${targets.join(' ')}; sleep 0.02`]
      await runProcess({ argv, cwd: '/', env: { PATH: usualPath } })
    }
    return false
  }

  /**
   * The names that a folder lost by being removed and made again. The overlay marks such a folder with an attribute that
   * Node cannot read, so the folder is compared with the one below it.
   */
  #lostIn(path: string): string[] {
    const lower = this.root.lowers.find(({ at }) => isWithin(path, at) && !this.keeper.readOnly.includes(at))
    const below = lower && join(lower.source, path.slice(lower.at.length))
    if (!below || realPath(below) !== below || !isRealFolder(below)) return []
    try {
      const present = new Set([this.top, upperFolder(this.home)].flatMap((top) => readdirSync(join(top, path))))
      return listFolder(below).filter((name) => !present.has(name))
    } catch {
      // A running process has just removed the folder.
      return []
    }
  }

  #planMounts(binds: BindMount[], uid = 0) {
    const { root, top, hidden, keeper } = this
    return planMounts({ root, top, hidden, merged: mergedFolder(this.home), readOnly: keeper.readOnly }, binds, uid)
  }
}

function proxySettings(proxy: string): Record<string, string> {
  const settings = { http_proxy: proxy, https_proxy: proxy, all_proxy: proxy, no_proxy: 'localhost,127.0.0.1,::1' }
  const upperCase = Object.entries(settings).map(([name, value]) => [name.toUpperCase(), value])
  return proxy ? { ...settings, ...Object.fromEntries(upperCase), NODE_USE_ENV_PROXY: '1' } : {}
}

const readStatus = (proc: string, pid: string) => readOrEmpty(`${proc}/${pid}/stat`).toString()

const isAlive = (pid: string, proc = '/proc') => pid !== '' && /\) [^ZX] [^)]*$/.test(readStatus(proc, pid))
