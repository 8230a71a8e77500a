import { join } from 'node:path'
import { type Installation, type Service, type ServiceFailure, Services, SetupFailed } from '../environment/index.js'
import type { GradingContext } from '../grading/index.js'
import type { ExecContext } from '../runners/index.js'
import { type Exit, outputOf } from '../sandbox/index.js'
import {
  type CheckoutStamps,
  changedPaths,
  type Files,
  plainGitEnv,
  type StartResults,
  takeFrom,
} from '../store/index.js'
import { CannotRunError, clipStart, formatDuration, makeParents, plainText, removePath } from '../support/index.js'
import { createExecContext } from './exec-context.js'
import { removePlantedSettings, watchAbove } from './planted-settings.js'
import { type RunningService, served } from './running-service.js'
import { commandVariables, serviceSandboxSpec } from './sandbox-specs.js'

export interface PreparedTreeOptions {
  /** Files that nothing may write to. */
  guarded: string[]
  withGit: boolean
  /** The sealed files. Absent on the stage for `always`, whose commands are only asked to exit 0. */
  sealed?: string[]
  survey?: StartResults
  isAgents?: ExecContext['isAgentFile']
  /** The tree that commands are to find once the build is done, which may well have needed the agent's settings. */
  afterBuild?: Files
}

const makeRepository = 'git init -q --template= && git add -A && git commit -q --allow-empty -m graded'

/** A tree, installed, built and served, on which checks run one after another without seeing each other's writes. */
export class PreparedTree {
  /** Why `build` failed, if it did. */
  buildFailure: string | undefined
  slowestMs = 0
  /** Guarded files that the build, a service or a check has written to. */
  readonly tampered = new Set<string>()
  /** The plan's services that did not start, and those that ended while checks ran. */
  readonly downServices = new Map<string, ServiceFailure>()
  readonly crashedServices = new Map<string, ServiceFailure>()
  #installation!: Installation
  #services!: Services
  /** The tree after the build, and after the services have started from it. */
  #marks: Record<'built' | 'served', CheckoutStamps> | undefined
  /** Which laying of the checkout those are of. Another stage may have had it since. */
  #lay = 0
  #isUsed = false
  /** A judge may enter again from inside, to start afresh. */
  #depth = 0
  #unwatch: (() => void) | undefined

  constructor(
    private readonly grader: GradingContext,
    private readonly source: Files,
    readonly files: Files,
    readonly limitMs: number,
    readonly options: PreparedTreeOptions,
  ) {}

  /** Whether a check has run, or a service has been opened, since the tree and the services were last made fresh. */
  get isUsed(): boolean {
    return this.#isUsed
  }

  /** Runs `use` on the tree as it was right after the build, with the plan's services fresh. */
  async use<T>(use: (site: ExecContext) => Promise<T>): Promise<T> {
    const planned = this.grader.chain.settings.services
    this.#depth++
    try {
      if (!this.#marks || this.#services.isClosed || this.grader.installations.generation !== this.#lay)
        await this.#build()
      else if (this.#isUsed) await this.#refresh()
      this.#watch()
      return await use(this.#site())
    } finally {
      const isLast = --this.#depth === 0
      for (const instance of this.#services?.all ?? []) {
        if (isLast) instance.port.shut()
        if (planned[instance.name] !== instance.service) await this.#services.remove(instance)
        else if (instance.failure) this.downServices.set(instance.name, instance.failure)
        else if (instance.crash) this.crashedServices.set(instance.name, instance.crash)
      }
      if (isLast) this.#unwatch?.()
      if (this.#marks) this.#noteTampering()
    }
  }

  /**
   * Inside `enter`, opens one of the plan's services to tieoff's own process. With a `service`, starts that one first,
   * unless the plan has the very same.
   */
  async serve(name: string, service?: Service): Promise<RunningService> {
    const isSame = (other: Service) => JSON.stringify(other) === JSON.stringify(service)
    let instance = this.#services.all.find((other) => (service ? isSame(other.service) : other.name === name))
    this.#isUsed = true
    if (!instance) {
      if (!service) throw new CannotRunError(`The plan has no service named ${name}. Add it to "services".`)
      instance = await this.#services.add(name, service)
      this.#watch()
      await instance.start()
      await instance.reset()
    }
    return served(this.#services, instance, async () => {
      await this.#refresh()
      this.#isUsed = true
    })
  }

  /** Says how a command that did not succeed ended, with the end of its output. */
  describeExit(exit: Exit): string {
    const ending = exit.ended ? `did not finish within ${formatDuration(this.limitMs)}` : `exited with ${exit.code}`
    const output = plainText(outputOf(exit)).replaceAll(`${this.#installation.folder}/`, '')
    return `${ending}\n${clipStart(output, 2000)}`.trim()
  }

  /** Undoes what checks have written, as cheaply as it can. */
  async #refresh(): Promise<void> {
    const { checkout } = this.#installation
    const [marks, services] = [this.#marks, this.#services]
    const isBuildLost = this.grader.chain.settings.build && services.all.some((each) => each.holdsBuild)
    if (!marks || isBuildLost) return this.#build()
    this.#noteTampering()
    await services.stopThoseWithoutReset()
    // A service that stays up must keep the files that it made when it started.
    if (!services.all.some(({ isUp }) => isUp) || !checkout.rollBack(marks.served)) {
      await services.stop()
      if (!checkout.rollBack(marks.built)) return this.#build()
    }
    await this.#serveFrom(marks.built)
  }

  async #build(): Promise<void> {
    const { runtime: host, chain, installations } = this.grader
    const { build } = chain.settings
    if (this.#marks && installations.generation === this.#lay) this.#noteTampering()
    this.#marks = undefined
    this.#unwatch?.()
    const laid = await installations.checkOut(this.source, this.files)
    if (laid.kind === 'failed') throw new SetupFailed(laid.failure)
    this.#installation = laid.installation
    this.#lay = installations.generation
    await this.#placeServices()
    if (this.options.withGit) await this.#site().exec(['/bin/sh', '-c', makeRepository], { env: plainGitEnv })
    if (build) {
      await this.#services.startBefore(build)
      host.onActivity(`build: ${build}`)
      const exit = await this.#site().exec(['/bin/sh', '-c', build])
      this.buildFailure = exit.code === 0 ? undefined : this.describeExit(exit)
      this.#noteTampering()
      await this.#services.stopApps()
    }
    const { withGit, afterBuild } = this.options
    if (afterBuild) await this.#replaceFiles(afterBuild)
    await this.#serveFrom(
      this.#mark(build || withGit || afterBuild ? undefined : laid.installation.checkout.stampsAtReset),
    )
  }

  async #replaceFiles(files: Files): Promise<void> {
    const { folder } = this.#installation
    const paths = changedPaths(this.files, files)
    for (const path of paths) {
      // The build may have put a link in the way.
      makeParents(folder, path)
      removePath(join(folder, path))
    }
    await this.grader.runtime.store.extract(takeFrom(new Map(), files, paths), folder)
  }

  #mark(stamps: CheckoutStamps = this.#installation.checkout.readStamps()): CheckoutStamps {
    return removePlantedSettings(this.#installation.folder, stamps, this.files, this.grader.surface)
  }

  async #serveFrom(built: CheckoutStamps): Promise<void> {
    this.#marks = { built, served: built }
    this.#watch()
    await this.#services.bringUp()
    if (this.#services.all.length > 0) this.#marks.served = this.#mark()
    this.#isUsed = false
  }

  /** Gives the plan's services their addresses, which stay the same for as long as this stage has the checkout. */
  async #placeServices(): Promise<void> {
    const { runtime: host, chain, installations } = this.grader
    if (this.#services && !this.#services.isClosed) return
    await installations.services?.close()
    this.#services = new Services({
      runtime: host,
      folder: () => this.#installation.folder,
      home: installations.data,
      isPrivate: !chain.settings.network,
      limitMs: chain.settings.checkTimeoutMs,
      variables: (given) => commandVariables(this.grader, this.#installation, given),
      sandboxSpec: () =>
        serviceSandboxSpec(this.grader, this.#installation, this, [...(this.#marks?.built.keys() ?? [])]),
    })
    installations.services = this.#services
    for (const [name, service] of Object.entries(chain.settings.services)) await this.#services.add(name, service)
  }

  #watch(): void {
    this.#unwatch?.()
    if (this.#services.all.length === 0 || !this.options.sealed) return
    this.#unwatch = watchAbove(this.#installation.folder, this.options.guarded, (path) => {
      if (!this.files.has(path) && !this.#marks?.built.has(path) && this.grader.surface.isSetting(path))
        this.tampered.add(path)
    })
  }

  #noteTampering(): void {
    for (const path of this.#installation.checkout.findTouched(this.options.guarded)) this.tampered.add(path)
  }

  #site(): ExecContext {
    return createExecContext(this.grader, {
      current: () => ({ installation: this.#installation, services: this.#services }),
      limitMs: this.limitMs,
      isAgents: this.options.isAgents,
      onStart: () => {
        this.#isUsed = true
      },
      onEnd: (ms) => {
        this.slowestMs = Math.max(this.slowestMs, ms)
      },
    })
  }
}
