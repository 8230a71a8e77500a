import type { Progress, ProgressOptions } from '../../engine/index.js'
import { describeProblem } from '../../project/index.js'
import { eventLines, preflightLines, preflightWarnings, sealText, styleFor } from '../../report/index.js'
import { clip, plainText } from '../../support/index.js'
import { LiveLine } from './live-line.js'

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

type Work<T> = (progress: Required<ProgressOptions>, view: ProgressView) => Promise<T>

/** Shows progress while `work` runs. The first Ctrl-C asks it to stop, and the second ends tieoff at once. */
export async function withProgress<T>(work: Work<T>, view = new ProgressView()): Promise<T> {
  const controller = new AbortController()
  const onSignal = (signal: NodeJS.Signals) => {
    if (controller.signal.aborted && signal === 'SIGINT') {
      view.stop()
      process.exit(130)
    }
    view.print(['Stopping, and saving the work. Press Ctrl-C again to stop at once.'])
    controller.abort()
  }
  for (const signal of signals) process.on(signal, onSignal)
  try {
    return await work({ onProgress: view.onProgress, signal: controller.signal }, view)
  } finally {
    view.stop()
    for (const signal of signals) process.off(signal, onSignal)
  }
}

/** As `withProgress`, but shows only the live line, notes and warnings. */
export function withQuietProgress<T>(work: Work<T>): Promise<T> {
  return withProgress(work, new ProgressView(true))
}

const frames = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const clearLine = '\r\u001b[2K'
const quietMs = 30_000

/** Shows progress on stderr: plain lines, and on a terminal a live one below them. */
export class ProgressView {
  readonly #isLive = Boolean(process.stderr.isTTY) && process.env.TERM !== 'dumb'
  readonly #timer = setInterval(() => this.#tick(), this.#isLive ? 100 : 1000).unref()
  readonly #warned = new Set<string>()
  readonly #line: LiveLine
  #lastLine = Date.now()

  constructor(private readonly quiet = false) {
    this.#line = new LiveLine(quiet ? 'Working' : 'Before the first step')
  }

  readonly onProgress = (progress: Progress): void => {
    const style = styleFor(process.stderr)
    if (progress.type === 'doing') this.#line.show(progress.activity, progress.place)
    else if (progress.type === 'note') this.print([plainText(progress.message)])
    else if (progress.type === 'warning') this.print([style.colors.yellow(`warning: ${plainText(progress.message)}`)])
    else if (this.quiet) return
    else if (progress.type === 'opened') {
      const { planPath, problems, seal } = progress
      this.print([...problems.map((problem) => describeProblem(planPath, problem)), `Seal: ${sealText(seal)}`])
    } else if (progress.type === 'preflight') {
      const { report } = progress
      const warnings = preflightWarnings(report).map((problem) => describeProblem(report.planPath, problem))
      this.print([...preflightLines(report), ...warnings.map(style.colors.yellow), ''])
    } else if (progress.type === 'recorded') {
      this.#line.follow(progress)
      this.print(eventLines(progress, style))
    }
  }

  /** For work in which many attempts meet the same problem. */
  warnOnce(message: string): void {
    if (!this.#warned.has(message)) this.onProgress({ type: 'warning', message })
    this.#warned.add(message)
  }

  /** Sets the live line, for work that is not a single run. */
  show(place: string, activity: string): void {
    this.#line.show(activity, place)
  }

  print(lines: string[]): void {
    if (lines.length === 0) return
    process.stderr.write(`${this.#isLive ? clearLine : ''}${lines.join('\n')}\n`)
    this.#lastLine = Date.now()
  }

  stop(): void {
    clearInterval(this.#timer)
    if (this.#isLive) process.stderr.write(clearLine)
  }

  #tick(): void {
    const { text } = this.#line
    const { colors, width } = styleFor(process.stderr)
    const frame = frames[Math.floor(Date.now() / 100) % frames.length]
    // Wrapping is off while it is drawn, since wide characters could push the line onto a second row.
    if (this.#isLive)
      process.stderr.write(`${clearLine}\u001b[?7l${frame} ${colors.dim(clip(text, width - 3))}\u001b[?7h`)
    else if (Date.now() - this.#lastLine > quietMs) this.print([`  ${clip(text, width)}`])
  }
}
