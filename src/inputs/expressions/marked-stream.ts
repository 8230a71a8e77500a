import { mostOutput } from '../outcome.js'

/** One output stream of an evaluator, divided among its expressions by lines of the form `MARK WORD`. */
export class MarkedStream {
  /** For each expression that has ended, its text and the word that closed it: an exit code, or `hangs`. */
  readonly ended: { text: string; word: string }[] = []
  #text = ''
  /** The end of what has arrived, which may be the start of a marked line. */
  #unread = ''

  constructor(private readonly mark: string) {}

  /** What has been written since the last expression ended. */
  get rest(): string {
    return this.#text + this.#unread
  }

  add(chunk: string): void {
    const parts = (this.#unread + chunk).split(new RegExp(`${this.mark} (\\w+)\n`))
    const last = parts.pop() ?? ''
    for (let at = 0; at < parts.length; at += 2) {
      this.#keep(parts[at] ?? '')
      this.#read(parts[at + 1] ?? '')
    }
    const held = this.mark.length + 10
    this.#keep(last.slice(0, -held))
    this.#unread = last.slice(-held)
  }

  #read(word: string): void {
    if (word !== 'value') {
      this.ended.push({ text: this.#text, word })
      this.#text = ''
    } else if (this.#text && !this.#text.endsWith('\n')) this.#keep('\n')
  }

  #keep(text: string): void {
    this.#text += text.slice(0, mostOutput - this.#text.length)
  }
}
