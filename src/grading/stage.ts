import { join } from 'node:path'
import { SetupFailed } from '../environment/install.js'
import type { Installation } from '../environment/installation.js'
import type { Service, ServiceFailure } from '../environment/services/service.js'
import { Services } from '../environment/services/services.js'
import type { Site } from '../runners/runner.js'
import { type Exit, outputOf } from '../sandbox/process.js'
import type { Mark } from '../store/checkout.js'
import { changedPaths, type Files, takeFrom } from '../store/files.js'
import { plainGit } from '../store/store.js'
import type { Survey } from '../store/verdict.js'
import { formatDuration } from '../support/duration.js'
import { CannotRunError } from '../support/errors.js'
import { makeParents, removePath } from '../support/paths.js'
import { clipStart, plainText } from '../support/text.js'
import type { Grader } from './assignment.js'
import { watchAbove, withoutPlanted } from './planted.js'
import { type Served, served } from './served.js'
import { siteOf } from './site.js'
import { variablesOf, viewOfService } from './stage-views.js'

export interface StageOptions {
  /** Files that nothing may write to. */
  guarded: string[]
  withGit: boolean
  /** The sealed files. Absent on the stage for `always`, whose commands are only asked to exit 0. */
  sealed?: string[]
  survey?: Survey
  isAgents?: Site['isAgents']
  /** The tree that commands are to find once the build is done, which may well have needed the agent's settings. */
  afterBuild?: Files
}

const makeRepository = 'git init -q --template= && git add -A && git commit -q --allow-empty -m graded'

/** A tree, installed, built and served, on which checks run one after another without seeing each other's writes. */
export class Stage {
  /** Why `build` failed, if it did. */
  buildFailure: string | undefined
  slowestMs = 0
  /** Guarded files that the build, a service or a check has written to. */
  readonly tampered = new Set<string>()
  /** The plan's services that did not start, and those that ended while checks ran. */
  readonly down = new Map<string, ServiceFailure>()
  readonly crashed = new Map<string, ServiceFailure>()
  #installation!: Installation
  #services!: Services
  /** The tree after the build, and after the services have started from it. */
  #marks: Record<'built' | 'served', Mark> | undefined
  /** Which laying of the checkout those are of. Another stage may have had it since. */
  #lay = 0
  #isUsed = false
  /** A judge may enter again from inside, to start afresh. */
  #depth = 0
  #unwatch: (() => void) | undefined

  constructor(
    private readonly grader: Grader,
    private readonly source: Files,
    readonly files: Files,
    readonly limitMs: number,
    readonly options: StageOptions,
  ) {}

  /** Whether a check has run, or a service has been opened, since the tree and the services were last made fresh. */
  get isUsed(): boolean {
    return this.#isUsed
  }

  /** Runs `use` on the tree as it was right after the build, with the plan's services fresh. */
  async enter<T>(use: (site: Site) => Promise<T>): Promise<T> {
    const planned = this.grader.chain.settings.services
    this.#depth++
    try {
      if (!this.#marks || this.#services.isClosed || this.grader.installations.lays !== this.#lay) await this.#build()
      else if (this.#isUsed) await this.#refresh()
      this.#watch()
      return await use(this.#site())
    } finally {
      const isLast = --this.#depth === 0
      for (const instance of this.#services?.all ?? []) {
        if (isLast) instance.port.shut()
        if (planned[instance.name] !== instance.service) await this.#services.remove(instance)
        else if (instance.failure) this.down.set(instance.name, instance.failure)
        else if (instance.crash) this.crashed.set(instance.name, instance.crash)
      }
      if (isLast) this.#unwatch?.()
      if (this.#marks) this.#noteTampering()
    }
  }

  /**
   * Inside `enter`, opens one of the plan's services to tieoff's own process. With a `service`, starts that one first,
   * unless the plan has the very same.
   */
  async serve(name: string, service?: Service): Promise<Served> {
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
  describe(exit: Exit): string {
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
    const { host, chain, installations } = this.grader
    const { build } = chain.settings
    if (this.#marks && installations.lays === this.#lay) this.#noteTampering()
    this.#marks = undefined
    this.#unwatch?.()
    const laid = await installations.lay(this.source, this.files)
    if (laid.kind === 'failed') throw new SetupFailed(laid.failure)
    this.#installation = laid.installation
    this.#lay = installations.lays
    await this.#placeServices()
    if (this.options.withGit) await this.#site().exec(['/bin/sh', '-c', makeRepository], { env: plainGit })
    if (build) {
      await this.#services.startBefore(build)
      host.doing(`build: ${build}`)
      const exit = await this.#site().exec(['/bin/sh', '-c', build])
      this.buildFailure = exit.code === 0 ? undefined : this.describe(exit)
      this.#noteTampering()
      await this.#services.stopApps()
    }
    const { withGit, afterBuild } = this.options
    if (afterBuild) await this.#replaceFiles(afterBuild)
    await this.#serveFrom(this.#mark(build || withGit || afterBuild ? undefined : laid.installation.checkout.laid))
  }

  async #replaceFiles(files: Files): Promise<void> {
    const { folder } = this.#installation
    const paths = changedPaths(this.files, files)
    for (const path of paths) {
      // The build may have put a link in the way.
      makeParents(folder, path)
      removePath(join(folder, path))
    }
    await this.grader.host.store.extract(takeFrom(new Map(), files, paths), folder)
  }

  #mark(stamps: Mark = this.#installation.checkout.mark()): Mark {
    return withoutPlanted(this.#installation.folder, stamps, this.files, this.grader.surface)
  }

  async #serveFrom(built: Mark): Promise<void> {
    this.#marks = { built, served: built }
    this.#watch()
    await this.#services.bringUp()
    if (this.#services.all.length > 0) this.#marks.served = this.#mark()
    this.#isUsed = false
  }

  /** Gives the plan's services their addresses, which stay the same for as long as this stage has the checkout. */
  async #placeServices(): Promise<void> {
    const { host, chain, installations } = this.grader
    if (this.#services && !this.#services.isClosed) return
    await installations.services?.close()
    this.#services = new Services({
      host,
      folder: () => this.#installation.folder,
      home: installations.data,
      isPrivate: !chain.settings.network,
      limitMs: chain.settings.checkTimeoutMs,
      variables: (given) => variablesOf(this.grader, this.#installation, given),
      view: () => viewOfService(this.grader, this.#installation, this, [...(this.#marks?.built.keys() ?? [])]),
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
    for (const path of this.#installation.checkout.touched(this.options.guarded)) this.tampered.add(path)
  }

  #site(): Site {
    return siteOf(this.grader, {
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
