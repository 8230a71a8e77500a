import { join } from 'node:path'
import {
  type Installation,
  runToCompletion,
  type Service,
  type ServiceFailure,
  Services,
  SetupFailed,
} from '../environment/index.js'
import type { ExecContext } from '../runners/index.js'
import { type Exit, outputOf } from '../sandbox/index.js'
import { type CheckoutStamps, changedPaths, type Files, type StartResults, takeFrom } from '../store/index.js'
import { CannotRunError, formatDuration, makeParents, plainText, removePath } from '../support/index.js'
import { relevantOutput } from '../test-results/index.js'
import { removePlantedSettings, watchAbove } from './planted-settings.js'
import { commandSandboxSpec, commandVariables, findTestPaths, serviceSandboxSpec } from './sandbox-specs.js'
import type { TestEnvironment } from './test-environment.js'

export interface PreparedTreeOptions {
  /** Files that nothing may write to. */
  guarded?: string[]
  /** The sealed files. Absent where commands are only asked to exit 0, as `always` is. */
  sealed?: string[]
  /** How the suite fared on the start tree, for checks that excuse what failed there. */
  startResults?: StartResults
  isAgentFile?: ExecContext['isAgentFile']
  /** The tree that commands are to find once the build is done, which may well have needed the agent's settings. */
  afterBuild?: Files
}

/** A service as a check sees it, until `use` returns. */
export interface RunningService {
  /** Reaches it from tieoff's own process, and from a browser outside the sandbox. A reset does not change it. */
  url: string
  /** Why it is not up, if it is not. */
  readonly failure: ServiceFailure | undefined
  /** The end of all that it has printed since it last started. */
  log(): string
  /** Makes the tree and all services as they were when `use` began. Look at `failure` afterwards. */
  reset(): Promise<void>
}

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
  /** The state of the files after the build, and after the services have started from it. */
  #stamps: Record<'built' | 'served', CheckoutStamps> | undefined
  /** Tells whether another tree has been checked out since this one was. */
  #generation = 0
  #isUsed = false
  /** A check may call `use` again from inside, to start afresh. */
  #depth = 0
  #unwatch: (() => void) | undefined

  constructor(
    readonly environment: TestEnvironment,
    /** The tree whose dependencies are installed. */
    private readonly forSetup: Files,
    readonly files: Files,
    readonly limitMs: number,
    readonly options: PreparedTreeOptions = {},
  ) {}

  /** Where the tree is checked out, once it has been started. */
  get folder(): string {
    return this.#installation.folder
  }

  /** Whether a check has run, or a service has been opened, since the tree and the services were last made fresh. */
  get isUsed(): boolean {
    return this.#isUsed
  }

  /** Installs, builds and serves the tree now, so that `buildFailure` and `downServices` can be read. */
  start(): Promise<void> {
    return this.use(async () => {})
  }

  /** Runs `work` on the tree as it was right after the build, with the plan's services fresh. */
  async use<T>(work: (execContext: ExecContext) => Promise<T>): Promise<T> {
    this.#depth++
    try {
      if (!this.#isCheckedOut || this.#services.isClosed) await this.#build()
      else if (this.#isUsed) await this.#refresh()
      this.#watch()
      return await work(this.#createExecContext())
    } finally {
      const isLast = --this.#depth === 0
      for (const instance of this.#services?.all ?? []) {
        if (isLast) instance.port.shut()
        if (this.environment.settings.services[instance.name] !== instance.service)
          await this.#services.remove(instance)
        else if (instance.failure) this.downServices.set(instance.name, instance.failure)
        else if (instance.crash) this.crashedServices.set(instance.name, instance.crash)
      }
      if (isLast) this.#unwatch?.()
      if (this.#stamps) this.#noteTampering()
    }
  }

  /**
   * Inside `use`, opens one of the plan's services to tieoff's own process. With a `service`, starts that one first,
   * unless the plan has the very same.
   */
  async serve(name: string, service?: Service): Promise<RunningService> {
    const isSame = (other: Service) => JSON.stringify(other) === JSON.stringify(service)
    const planned = this.#services.all.find((other) => (service ? isSame(other.service) : other.name === name))
    this.#isUsed = true
    const instance = planned ?? (await this.#startService(name, service))
    return {
      url: this.#services.expose(instance),
      get failure() {
        return instance.failure ?? instance.crash
      },
      log: () => instance.log,
      reset: async () => {
        await this.#refresh()
        this.#isUsed = true
      },
    }
  }

  /** Inside `use`, the paths that have been added, written to or removed since the tree was last made fresh. */
  findWrites(): string[] {
    const [before, now] = [this.#stamps?.served ?? new Map<string, string>(), this.#installation.checkout.readStamps()]
    return [...new Set([...before.keys(), ...now.keys()])].filter((path) => before.get(path) !== now.get(path))
  }

  /** Says how a command that did not succeed ended, with what matters of its output. */
  describeExit(exit: Exit): string {
    const ending = exit.ended ? `did not finish within ${formatDuration(this.limitMs)}` : `exited with ${exit.code}`
    const output = plainText(outputOf(exit)).replaceAll(`${this.#installation.folder}/`, '')
    return `${ending}\n${relevantOutput(output)}`.trim()
  }

  get #isCheckedOut(): boolean {
    return this.#stamps !== undefined && this.environment.installations.generation === this.#generation
  }

  async #startService(name: string, service: Service | undefined) {
    if (!service) throw new CannotRunError(`The plan has no service named ${name}. Add it to "services".`)
    const instance = await this.#services.add(name, service)
    this.#watch()
    await instance.start()
    await instance.reset()
    return instance
  }

  /** Undoes what checks have written, as cheaply as it can. */
  async #refresh(): Promise<void> {
    const { checkout } = this.#installation
    const [stamps, services] = [this.#stamps, this.#services]
    const isBuildLost = this.environment.settings.build && services.all.some((each) => each.holdsBuild)
    if (!stamps || isBuildLost) return this.#build()
    this.#noteTampering()
    await services.stopThoseWithoutReset()
    // A service that stays up must keep the files that it made when it started.
    if (!services.all.some(({ isUp }) => isUp) || !checkout.rollBack(stamps.served)) {
      await services.stop()
      if (!checkout.rollBack(stamps.built)) return this.#build()
    }
    this.#installation.restoreRepository()
    await this.#serveFrom(stamps.built)
  }

  async #build(): Promise<void> {
    const { runtime, settings, installations } = this.environment
    const { build } = settings
    const { afterBuild } = this.options
    if (this.#isCheckedOut) this.#noteTampering()
    this.#stamps = undefined
    this.#unwatch?.()
    const checkedOut = await installations.checkOut(this.forSetup, this.files)
    if (checkedOut.kind === 'failed') throw new SetupFailed(checkedOut.failure)
    this.#installation = checkedOut.installation
    this.#generation = installations.generation
    await this.#placeServices()
    if (build) {
      await this.#services.startBefore(build)
      runtime.onActivity(`build: ${build}`)
      const exit = await this.#createExecContext().exec(['/bin/sh', '-c', build])
      this.buildFailure = exit.code === 0 ? undefined : this.describeExit(exit)
      this.#noteTampering()
      await this.#services.stopApps()
      // The build is the agent's code, and could have committed its changes or named a program for git to run.
      this.#installation.restoreRepository()
    }
    if (afterBuild) await this.#replaceFiles(afterBuild)
    const isAsCheckedOut = !build && !afterBuild
    await this.#serveFrom(this.#stamp(isAsCheckedOut ? this.#installation.checkout.stampsAtReset : undefined))
  }

  async #replaceFiles(files: Files): Promise<void> {
    const { folder } = this.#installation
    const paths = changedPaths(this.files, files)
    for (const path of paths) {
      // The build may have put a link in the way.
      makeParents(folder, path)
      removePath(join(folder, path))
    }
    await this.environment.runtime.store.extract(takeFrom(new Map(), files, paths), folder)
  }

  #stamp(stamps: CheckoutStamps = this.#installation.checkout.readStamps()): CheckoutStamps {
    return removePlantedSettings(this.#installation.folder, stamps, this.files, this.environment.surface)
  }

  async #serveFrom(built: CheckoutStamps): Promise<void> {
    this.#stamps = { built, served: built }
    this.#watch()
    await this.#services.bringUp()
    if (this.#services.all.length > 0) this.#stamps.served = this.#stamp()
    this.#isUsed = false
  }

  /** Gives the plan's services their addresses, which stay the same for as long as this tree has the checkout. */
  async #placeServices(): Promise<void> {
    const { environment, files, options } = this
    const { runtime, settings, installations, surface } = environment
    if (this.#services && !this.#services.isClosed) return
    await installations.services?.close()
    this.#services = new Services({
      runtime,
      folder: () => this.#installation.folder,
      home: installations.data,
      isPrivate: !settings.network,
      limitMs: settings.checkTimeoutMs,
      variables: (given) => commandVariables(environment, this.#installation, given),
      sandboxSpec: () =>
        serviceSandboxSpec(environment, this.#installation, {
          built: [...(this.#stamps?.built.keys() ?? [])],
          tests: options.sealed ? findTestPaths(surface, files, options.sealed) : [],
        }),
    })
    installations.services = this.#services
    for (const [name, service] of Object.entries(settings.services)) await this.#services.add(name, service)
  }

  #watch(): void {
    this.#unwatch?.()
    if (this.#services.all.length === 0 || !this.options.sealed) return
    this.#unwatch = watchAbove(this.#installation.folder, this.options.guarded ?? [], (path) => {
      const isNew = !this.files.has(path) && !this.#stamps?.built.has(path)
      if (isNew && this.environment.surface.isSetting(path)) this.tampered.add(path)
    })
  }

  #noteTampering(): void {
    for (const path of this.#installation.checkout.findTouched(this.options.guarded ?? [])) this.tampered.add(path)
  }

  /** Commands run in the sandbox, beside the services. A check that starts afresh may change both, so each looks them up. */
  #createExecContext(): ExecContext {
    const { environment, limitMs } = this
    const scratch = environment.installations.scratch()
    const variablesFor = (script: string) =>
      commandVariables(environment, this.#installation, this.#services.variablesFor(script))
    return {
      root: this.#installation.folder,
      scratch,
      cache: environment.installations.compiled,
      env: variablesFor(''),
      servicePorts: this.#services.all.map(({ port }) => port.number),
      isAgentFile: this.options.isAgentFile,
      exec: async (argv, options = {}) => {
        const began = Date.now()
        this.#isUsed = true
        const { folder, virtualenv } = this.#installation
        const env = { ...variablesFor(argv.join(' ')), ...options.env }
        const command = { ...options, argv, cwd: options.cwd ?? folder, env, timeoutMs: options.timeoutMs ?? limitMs }
        const spec = commandSandboxSpec(environment, this.#installation, [virtualenv, scratch])
        const exit = await runToCompletion(environment.runtime, command, this.#services.extendSpec(spec))
        this.slowestMs = Math.max(this.slowestMs, Date.now() - began)
        return exit
      },
    }
  }
}
