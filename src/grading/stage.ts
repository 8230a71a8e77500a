import { join } from 'node:path'
import { runOn } from '../environment/host.js'
import type { InstallFailure } from '../environment/install.js'
import type { Installation } from '../environment/installation.js'
import type { Site } from '../runners/runner.js'
import { type Exit, outputOf } from '../sandbox/process.js'
import { closedView } from '../sandbox/views.js'
import type { Files } from '../store/files.js'
import { plainGit } from '../store/store.js'
import type { Survey } from '../store/verdict.js'
import { formatDuration } from '../support/duration.js'
import { CannotRunError } from '../support/errors.js'
import { parentsOf, removePath } from '../support/paths.js'
import { clipStart, plainText } from '../support/text.js'
import type { Grader } from './assignment.js'

/** `setup` failed, so nothing can run on this tree. Whose fault that is depends on the tree. */
export class SetupFailed extends CannotRunError {
  constructor(readonly failure: InstallFailure) {
    super(`The plan's setup failed: ${failure.message}`)
  }
}

export interface StageOptions {
  /** Files that nothing may write to. */
  guarded: string[]
  withGit: boolean
  /** The sealed files. Absent on the stage for `always`, whose commands are only asked to exit 0. */
  sealed?: string[]
  survey?: Survey
}

const makeRepository = 'git init -q --template= && git add -A && git commit -q --allow-empty -m graded'

/** A tree, installed and built, on which checks run one after another without seeing each other's writes. */
export class Stage {
  /** Why `build` failed, if it did. */
  buildFailure: string | undefined
  slowestMs = 0
  /** Guarded files that the build or a check has written to. */
  readonly tampered = new Set<string>()
  #installation!: Installation
  #mark: Map<string, string> | undefined
  #isUsed = false

  constructor(
    private readonly grader: Grader,
    private readonly source: Files,
    readonly files: Files,
    readonly limitMs: number,
    readonly options: StageOptions,
  ) {}

  /** Runs `use` on the tree as it was right after the build. */
  async enter<T>(use: (site: Site) => Promise<T>): Promise<T> {
    if (!this.#mark || (this.#isUsed && !this.#installation.checkout.rollBack(this.#mark))) await this.#build()
    this.#isUsed = true
    const result = await use(this.#site())
    this.#noteTampering()
    return result
  }

  /** Says how a command that did not succeed ended, with the end of its output. */
  describe(exit: Exit): string {
    const ending = exit.ended ? `did not finish within ${formatDuration(this.limitMs)}` : `exited with ${exit.code}`
    const output = plainText(outputOf(exit)).replaceAll(`${this.#installation.folder}/`, '')
    return `${ending}\n${clipStart(output, 2000)}`.trim()
  }

  async #build(): Promise<void> {
    const { host, chain, installations, surface } = this.grader
    const laid = await installations.lay(this.source, this.files)
    if (laid.kind === 'failed') throw new SetupFailed(laid.failure)
    this.#installation = laid.installation
    const { checkout, folder } = laid.installation
    if (this.options.withGit) await this.#site().exec(['/bin/sh', '-c', makeRepository], { env: plainGit })
    if (chain.settings.build) {
      host.doing(`build: ${chain.settings.build}`)
      const exit = await this.#site().exec(['/bin/sh', '-c', chain.settings.build])
      this.buildFailure = exit.code === 0 ? undefined : this.describe(exit)
      this.#noteTampering()
    }
    this.#mark = checkout.mark()
    // `setup` and `build` run the agent's code, which could leave a hook where the runner looks for one.
    const folders = new Set([...this.files.keys()].flatMap(parentsOf))
    for (const path of [...this.#mark.keys()].filter((other) => !this.files.has(other) && !folders.has(other))) {
      const parent = parentsOf(path).at(-1)
      if (this.#mark.get(path) && surface.isSetting(path) && (!parent || folders.has(parent))) {
        removePath(join(folder, path))
        this.#mark.delete(path)
      }
    }
  }

  #noteTampering(): void {
    for (const path of this.#installation.checkout.touched(this.options.guarded)) this.tampered.add(path)
  }

  #site(): Site {
    const { host, chain, installations } = this.grader
    const { folder, virtualenv, variables } = this.#installation
    const [scratch, cache] = [installations.scratch(), installations.compiled]
    const { network } = chain.settings
    const access = {
      write: [folder, virtualenv, scratch, cache],
      home: { store: installations.downloads, keep: false },
    }
    const env = { CI: 'true', ...variables, GOCACHE: join(cache, 'go'), TIEOFF_NETWORK: network ? '1' : '' }
    return {
      root: folder,
      scratch,
      cache,
      env,
      exec: async (argv, options = {}) => {
        const began = Date.now()
        const command = {
          ...options,
          argv,
          cwd: options.cwd ?? folder,
          env: { ...env, ...options.env },
          timeoutMs: this.limitMs,
        }
        const exit = await runOn(host, command, closedView(host.bounds, access, network))
        this.slowestMs = Math.max(this.slowestMs, Date.now() - began)
        return exit
      },
    }
  }
}
