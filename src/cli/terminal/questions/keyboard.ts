import { emitKeypressEvents, type Key } from 'node:readline'

export interface Keystroke extends Key {
  sequence: string
  isPasted: boolean
}

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const
const pasteMarks = { on: '\u001b[?2004h', off: '\u001b[?2004l' }

/** Longer than the gap between a held key's repeats, and than that between the characters of a paste. */
const repeatGapMs = 140
const pasteGapMs = 40

export const isEnter = ({ name }: Keystroke) => name === 'return' || name === 'enter'

/** Reads keys from the terminal as they are pressed, and puts the terminal back when it is disposed of. */
export class Keyboard implements Disposable {
  /** After Ctrl-C, Ctrl-D, a signal, or the end of input. No key is given from then on. */
  isStopped = false
  readonly #queue: Keystroke[] = []
  #wake = () => {}
  #isInPaste = false
  #lastChoice = ''

  constructor() {
    emitKeypressEvents(process.stdin)
    process.stdin.setRawMode(true).on('keypress', this.#onKey).on('end', this.#stop).on('error', this.#stop).resume()
    for (const signal of signals) process.on(signal, this.#stop)
    process.on('exit', this.#restore)
    if (process.env.TERM !== 'dumb') process.stdout.write(pasteMarks.on)
  }

  /** The next key, or undefined if none comes in time. */
  async next(withinMs?: number): Promise<Keystroke | undefined> {
    return (await this.hasKey(withinMs)) ? this.#queue.shift() : undefined
  }

  async hasKey(withinMs?: number): Promise<boolean> {
    if (this.#queue.length === 0 && !this.isStopped) {
      let timer: NodeJS.Timeout | undefined
      await new Promise<void>((resolve) => {
        this.#wake = resolve
        // On a busy machine the timer may be due while a key waits unread, so input gets one more turn.
        if (withinMs !== undefined) timer = setTimeout(() => setImmediate(resolve), withinMs)
      })
      clearTimeout(timer)
    }
    return this.#queue.length > 0 && !this.isStopped
  }

  /** Whether more comes so soon that nobody can have typed it. */
  isMoreComing(): Promise<boolean> {
    return this.hasKey(pasteGapMs)
  }

  /** Drops what was typed ahead, since it answers nothing that has been seen. */
  async dropTypedAhead(): Promise<void> {
    if (await this.isMoreComing()) await this.#dropUntilQuiet()
  }

  /** The next key that is pressed by itself. A paste and a held key's repeats give `several`. */
  async nextChoice(): Promise<string | undefined> {
    const key = await this.next()
    if (!key) return undefined
    let follower = await this.next(key.sequence === this.#lastChoice ? repeatGapMs : pasteGapMs)
    this.#lastChoice = key.sequence
    // Enter after a key is a habit, and harmless.
    if (follower && isEnter(follower)) follower = await this.next(pasteGapMs)
    if (!follower && !key.isPasted) return key.sequence.toLowerCase()
    await this.#dropUntilQuiet()
    return 'several'
  }

  async #dropUntilQuiet(): Promise<void> {
    while (await this.hasKey(repeatGapMs)) this.#queue.length = 0
  }

  readonly #onKey = (_: unknown, key: Key): void => {
    if (key.name === 'paste-start' || key.name === 'paste-end') this.#isInPaste = key.name === 'paste-start'
    else if (key.ctrl && (key.name === 'c' || key.name === 'd')) this.#stop()
    else {
      this.#queue.push({ ...key, sequence: key.sequence ?? '', isPasted: this.#isInPaste })
      this.#wake()
    }
  }

  readonly #stop = (): void => {
    this.isStopped = true
    this.#wake()
  }

  readonly #restore = (): void => {
    if (process.env.TERM !== 'dumb') process.stdout.write(pasteMarks.off)
    // A terminal that has hung up reports an error here, which the listener takes.
    process.stdin.setRawMode(false).pause()
  };

  [Symbol.dispose](): void {
    this.#restore()
    process.stdin.off('keypress', this.#onKey).off('end', this.#stop)
    for (const signal of signals) process.off(signal, this.#stop)
    process.off('exit', this.#restore)
  }
}
