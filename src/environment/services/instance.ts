import { chownSync, mkdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Network, nobody, outputOf } from '../../sandbox/index.js'
import { clipStart, formatDuration, Interrupted, plainText, removePath } from '../../support/index.js'
import type { Runtime } from '../runtime.js'
import { Daemon, type ServiceLauncher } from './daemon.js'
import { findWhyNotReady, type Port } from './ports.js'
import {
  conditionsOf,
  isDatabase,
  lacksPartOfTree,
  returnsWhenStarted,
  type Service,
  type ServiceFailure,
  schemeOf,
} from './service.js'

export interface ServiceInstanceContext {
  runtime: Runtime
  network: Network
  /** The tree that it runs from. */
  folder(): string
  /** Its data folder, as tieoff sees it. */
  data: string
  limitMs: number
  launch: ServiceLauncher
}

const refusesRoot = /(run|running|started) as (the )?(root|superuser)|"root" execution/i
// How long a server that was left in the background has to become ready, and one that is asked to stop has to go.
const [backgroundMs, graceMs] = [20_000, 1000]

/** One service, which can be started again and again on the same port. */
export class ServiceInstance {
  failure: ServiceFailure | undefined
  #daemon: Daemon | undefined
  #asNobody = false

  constructor(
    readonly name: string,
    readonly service: Service,
    readonly port: Port,
    private readonly context: ServiceInstanceContext,
  ) {}

  get isDatabase(): boolean {
    return isDatabase(this.name, this.service)
  }

  get isUp(): boolean {
    return this.#daemon !== undefined && !this.#daemon.code && !this.failure
  }

  /** Set when it was ready, and has ended since. */
  get crash(): ServiceFailure | undefined {
    const code = this.#daemon?.code
    if (!code) return undefined
    const message = `was ready, and then exited with ${code}\n${clipStart(this.log.trim(), 2000)}`.trim()
    return { name: this.name, message, isUnwritten: false, isDatabase: this.isDatabase }
  }

  /** Whether starting it anew would lose what `build` may have written to it, such as a schema. */
  get holdsBuild(): boolean {
    return !this.service.reset && this.isDatabase
  }

  get log(): string {
    return this.#plain(this.#daemon?.log ?? '')
  }

  /** Starts it on an empty data folder, and waits until it is ready or has failed. */
  async start(): Promise<void> {
    const { runtime, data, launch } = this.context
    await this.stop()
    runtime.onActivity(`service: ${this.name}`)
    // Whatever holds the port would answer the checks in its place.
    if (await this.#isPortInUse()) {
      return this.#fail(`needs port ${this.port.number}, which is in use. Have it listen on $PORT.`, '')
    }
    const isRoot = process.getuid?.() === 0
    const switchesUser = /\b(su|sudo|runuser|docker) /.test(this.service.start)
    this.#asNobody ||= isRoot && schemeOf(this.name, this.service) === 'postgres' && !switchesUser
    removePath(data)
    mkdirSync(data, { mode: 0o700 })
    // Bubblewrap only changes what the user is called.
    if (this.#asNobody && runtime.sandbox.name !== 'bubblewrap') chownSync(data, nobody, nobody)
    this.#daemon = new Daemon(launch, this.service.start, this.#asNobody)
    const reason = await this.#waitUntilReady(this.#daemon)
    if (!reason) return
    const { log } = this
    await this.stop()
    if (this.#asNobody || !isRoot || !refusesRoot.test(log)) return this.#fail(reason, log)
    this.#asNobody = true
    await this.start()
  }

  /** Runs `reset`, if it has one. */
  async reset(): Promise<void> {
    const { reset } = this.service
    if (!reset || !this.isUp) return
    const exit = await this.#run(reset, this.context.limitMs)
    if (exit.code === 0) return
    const ending = exit.ended ? 'did not finish' : `exited with ${exit.code}`
    this.#fail(`started, but its reset ${ending}`, this.#plain(outputOf(exit)))
  }

  async stop(): Promise<void> {
    const { runtime } = this.context
    // Outside a namespace, a database that is killed leaves its shared memory behind.
    if (this.isUp && runtime.sandbox.name !== 'bubblewrap') {
      this.#daemon?.askToStop()
      const deadline = Date.now() + graceMs
      do await sleep(20)
      while (Date.now() < deadline && (await this.#isPortInUse()))
    }
    const wasRunning = this.#daemon !== undefined
    await this.kill()
    // A sandbox's processes die a moment after the sandbox.
    for (let tries = 0; wasRunning && tries < 100 && (await this.#isPortInUse()); tries++) await sleep(20)
  }

  async kill(): Promise<void> {
    const daemon = this.#daemon
    this.#daemon = undefined
    this.failure = undefined
    await daemon?.kill()
  }

  async #isPortInUse(): Promise<boolean> {
    return !(await findWhyNotReady(this.context.network, this.port.number))
  }

  async #waitUntilReady(daemon: Daemon): Promise<string | undefined> {
    const { runtime, limitMs } = this.context
    let deadline = Date.now() + limitMs
    for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 1.3, 250)) {
      await sleep(pauseMs)
      const reason = daemon.code ? undefined : await this.#findWhyNotReady(Math.max(deadline - Date.now(), 1000))
      if (runtime.signal.aborted) throw new Interrupted()
      if (daemon.error) throw daemon.error
      if (daemon.code) return `exited with ${daemon.code}`
      if (!reason) return undefined
      if (daemon.code === 0) deadline = Math.min(deadline, Date.now() + backgroundMs)
      if (Date.now() < deadline) continue
      const ending =
        daemon.code === 0 ? 'exited with 0, and was never ready' : `was not ready within ${formatDuration(limitMs)}`
      return `${ending}: ${reason}`
    }
  }

  async #findWhyNotReady(timeoutMs: number): Promise<string | undefined> {
    if (returnsWhenStarted(this.service) && this.#daemon?.code !== 0) return 'its start has not returned'
    for (const ready of conditionsOf(this.name, this.service)) {
      const page = ready.kind === 'page' ? ready.path : undefined
      const reason =
        ready.kind === 'command'
          ? await this.#whyCommandFails(ready.command, timeoutMs)
          : await findWhyNotReady(this.context.network, this.port.number, page)
      if (reason) return reason
    }
    return undefined
  }

  async #whyCommandFails(command: string, timeoutMs: number): Promise<string | undefined> {
    const exit = await this.#run(command, timeoutMs)
    const said = clipStart(this.#plain(outputOf(exit)), 300)
    return exit.code === 0 ? undefined : `\`${command}\` exits with ${exit.code}. ${said}`.trim()
  }

  async #run(script: string, timeoutMs: number) {
    const { runtime, launch } = this.context
    const exit = await launch({ argv: ['/bin/sh', '-c', script], timeoutMs, signal: runtime.signal })
    if (exit.ended === 'aborted') throw new Interrupted()
    return exit
  }

  #plain(output: string): string {
    return plainText(output).replaceAll(`${this.context.folder()}/`, '')
  }

  #fail(what: string, log: string): void {
    const message = `${what}\n${clipStart(log.trim(), 2000)}`.trim()
    this.failure = { name: this.name, message, isUnwritten: lacksPartOfTree(log), isDatabase: this.isDatabase }
  }
}
