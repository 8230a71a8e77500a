import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Mount, machineNetwork, type Network, type SandboxSpec } from '../../sandbox/index.js'
import { listFolder } from '../../support/index.js'
import type { Runtime } from '../runtime.js'
import type { Variables } from '../variables.js'
import type { ServiceLauncher } from './daemon.js'
import { type DataFolder, makeDataFolder, removeDataFolder } from './data.js'
import { ServiceInstance } from './instance.js'
import { Port } from './ports.js'
import { findAppService, fixedPortOf, type Service, urlOf, variablePrefixOf } from './service.js'

/** Where services run: in a checkout that is graded, or in the agent's workspace. */
export interface ServiceContext {
  runtime: Runtime
  /** The tree. */
  folder(): string
  /** A folder of their own, outside the tree. */
  home: string
  /** Whether they are kept off the machine's network, where the sandbox can do that. */
  isPrivate: boolean
  /** How long each has to become ready. */
  limitMs?: number
  variables(given: Variables): Variables
  sandboxSpec(): SandboxSpec
}

/** The services of one tree, on one loopback. Databases start first, and otherwise the plan's order holds. */
export class Services {
  isClosed = false
  readonly #all = new Map<string, ServiceInstance>()
  #shared: { network: Network; data: DataFolder } | undefined

  constructor(private readonly context: ServiceContext) {}

  get all(): ServiceInstance[] {
    return [...this.#all.values()].sort((a, b) => Number(b.isDatabase) - Number(a.isDatabase))
  }

  /** Their addresses. A plain `PORT` is the app's, and only for a script that asks: a test's own server would take it. */
  variablesFor(script = ''): Variables {
    const [first] = this.all
    if (!first) return {}
    const app = findAppService(Object.fromEntries(this.all.map(({ name, service }) => [name, service])))
    const { PORT, URL } = this.#ownVariables(this.#all.get(app ?? '') ?? first)
    const text = [script, ...Object.values(this.context.runtime.setupConfig.env)].join('\n')
    const asked = Object.entries({ PORT, URL }).filter(([name]) => new RegExp(`\\$\\{?${name}\\b`).test(text))
    const each = this.all.map((instance) => prefixed(instance.name, this.#ownVariables(instance)))
    const postgres = this.all.reverse().map((instance) => postgresVariables(this.#ownVariables(instance).URL))
    return Object.assign(withoutProxy(), ...postgres, Object.fromEntries(asked), ...each)
  }

  /** What a service's own commands call its address and its data folder. */
  #ownVariables({ name, service, port }: ServiceInstance): Variables {
    const data = join(this.#shared?.data.seenAs ?? '', folderOf(name))
    return { PORT: String(port.number), HOST: '127.0.0.1', URL: urlOf(name, service, port.number), DATA: data }
  }

  /** Adds what a command needs in order to reach them. */
  extendSpec(spec: SandboxSpec): SandboxSpec {
    if (!this.#shared) return spec
    const ports = this.all.map(({ port }) => port.number)
    return { ...spec, ports, sharedNetwork: this.#shared.network, mounts: [...spec.mounts, this.#shared.data.mount] }
  }

  /** Gives a service its address, without starting it. */
  async add(name: string, service: Service): Promise<ServiceInstance> {
    if (this.#all.has(name)) return this.add(`${name}_2`, service)
    const { runtime, folder, home, isPrivate, limitMs = 60_000 } = this.context
    this.#shared ??= {
      data: makeDataFolder(home, runtime.sandbox),
      network: (isPrivate && (await runtime.sandbox.privateNetwork?.())) || machineNetwork,
    }
    const { network, data } = this.#shared
    const launch: ServiceLauncher = (command) => {
      const own = this.#ownVariables(instance)
      const base = this.context.variables({ ...this.variablesFor(), ...postgresVariables(own.URL), ...own })
      const env = { ...base, PORT: own.PORT ?? '', PATH: withServerPrograms(base.PATH) }
      const spec = this.extendSpec(this.context.sandboxSpec())
      // Debian's PostgreSQL puts its socket there unless it is told otherwise.
      const sockets: Mount[] = existsSync('/run') ? [{ kind: 'empty', path: '/run/postgresql' }] : []
      return runtime.sandbox.run({ ...command, cwd: folder(), env }, { ...spec, mounts: [...spec.mounts, ...sockets] })
    }
    const context = { runtime, network, folder, limitMs, launch, data: join(data.path, folderOf(name)) }
    const instance = new ServiceInstance(name, service, await this.#takePort(service, network), context)
    this.#all.set(name, instance)
    return instance
  }

  async remove(instance: ServiceInstance): Promise<void> {
    await instance.stop()
    instance.port.release()
    this.#all.delete(instance.name)
  }

  /** Starts those that `build` may need: the databases, and any whose variables it names. */
  async startBefore(build: string): Promise<void> {
    for (const instance of this.all) {
      const { name, isDatabase } = instance
      if (isDatabase || new RegExp(`\\$\\{?${variablePrefixOf(name)}_`).test(build)) await instance.start()
    }
  }

  /** An app that ran during the build was not built yet. */
  stopApps(): Promise<void> {
    return this.stop(({ isDatabase }) => !isDatabase)
  }

  stopThoseWithoutReset(): Promise<void> {
    return this.stop(({ service }) => !service.reset)
  }

  /** Resets those that are up, and starts and resets the others. One whose reset fails is started anew. */
  async bringUp(): Promise<void> {
    for (const instance of this.all) {
      await instance.reset()
      if (instance.isUp) continue
      await instance.start()
      // The others would only wait for it in vain.
      if (instance.isDatabase && instance.failure && !instance.failure.isUnwritten) return
      await instance.reset()
    }
  }

  /** Opens every port to the machine, since a page may call any of them, and gives one service's URL there. */
  expose({ name, service, port }: ServiceInstance): string {
    for (const instance of this.all) instance.port.open()
    return urlOf(name, service, port.outside)
  }

  async stop(isChosen: (instance: ServiceInstance) => boolean = () => true): Promise<void> {
    for (const instance of this.all.filter(isChosen).reverse()) await instance.stop()
  }

  async close(): Promise<void> {
    if (this.isClosed) return
    await this.stop()
    this.abandon()
  }

  /** Ends them at once, without waiting. */
  abandon(): void {
    if (this.isClosed) return
    this.isClosed = true
    for (const instance of this.all) {
      void instance.kill()
      instance.port.release()
    }
    this.#shared?.network.close()
    try {
      if (this.#shared) removeDataFolder(this.context.home)
    } catch {
      // A dying process was still writing there. The next start removes it.
    }
  }

  async #takePort(service: Service, network: Network): Promise<Port> {
    const fixed = fixedPortOf(service)
    const port = await Port.take(network, fixed)
    const isTaken = !fixed && this.all.some((other) => other.port.number === port.number)
    return isTaken ? this.#takePort(service, network) : port
  }
}

function folderOf(name: string): string {
  return variablePrefixOf(name).toLowerCase()
}

/** What everyone else calls a service's own variables. */
function prefixed(name: string, own: Variables): Variables {
  return Object.fromEntries(Object.entries(own).map(([key, value]) => [`${variablePrefixOf(name)}_${key}`, value]))
}

/** Points PostgreSQL's own programs at a service, so that none falls back on the user's server. */
function postgresVariables(url = ''): Variables {
  if (!url.startsWith('postgres:')) return {}
  const { hostname, port, username } = new URL(url)
  return { PGHOST: hostname, PGPORT: port, ...(username && { PGUSER: username }) }
}

/** Keeps a proxy of the user's from being asked for the services. */
function withoutProxy(): Variables {
  const { env } = process
  if (!Object.keys(env).some((name) => /^(http|all)_proxy$/i.test(name))) return {}
  const hosts = [env.no_proxy ?? env.NO_PROXY, '127.0.0.1', 'localhost'].filter(Boolean).join(',')
  return { no_proxy: hosts, NO_PROXY: hosts }
}

/** Debian keeps PostgreSQL's server programs off PATH. */
export function withServerPrograms(path = ''): string {
  const versions = '/usr/lib/postgresql'
  const newestFirst = listFolder(versions).sort((a, b) => Number(b) - Number(a))
  return [path, ...newestFirst.map((version) => join(versions, version, 'bin'))].join(delimiter)
}
