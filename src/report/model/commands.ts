import { quote } from 'shell-quote'
import type { Summary } from './summary.js'

/** A command to type, and what it is for. */
export interface SuggestedCommand {
  command: string
  note: string
}

type StepVerb = 'approve' | 'answer' | 'reject' | 'open' | 'diff'

const textFlags: Partial<Record<StepVerb, string>> = {
  answer: '--text "YOUR ANSWER"',
  reject: '--reason "WHAT IS WRONG"',
}

/** Writes the commands that act on one run. */
export class RunCommands {
  readonly #run: string[]

  /** A command with no id acts on the latest run. Whatever may be read after a later one began sets `namesRun`. */
  constructor({ run, isLatest }: Pick<Summary, 'run' | 'isLatest'>, namesRun = false) {
    this.#run = namesRun || !isLatest ? [quote([run])] : []
  }

  forStep(verb: StepVerb, id: string): string {
    return this.#withId(verb, id, [...this.#runFlag(), ...[textFlags[verb] ?? []].flat()])
  }

  /** For the id of a probe's result, or of an examiner's question. */
  forResult(verb: 'pin' | 'answer', id: string, ...flags: string[]): string {
    return this.#withId(verb, id, [...flags, ...this.#runFlag()])
  }

  #withId(verb: string, id: string, flags: string[]): string {
    // An id that begins with a hyphen would be read as a flag.
    const words = id.startsWith('-') ? [...flags, '--', quote([id])] : [quote([id]), ...flags]
    return ['tieoff', verb, ...words].join(' ')
  }

  forRun(command: 'approve --all' | 'take' | 'resume' | 'report --open'): string {
    const takesId = command === 'resume' || command === 'report --open'
    return ['tieoff', command, ...(takesId ? this.#run : this.#runFlag())].join(' ')
  }

  /** Names the run in the commands that one of tieoff's own messages quotes. */
  inMessage(message: string): string {
    return message
      .replace(/`tieoff (resume|status|report)`/g, (_, verb) => `\`${['tieoff', verb, ...this.#run].join(' ')}\``)
      .replace(
        /`(tieoff (?:approve|answer|reject|open|diff|take)\b[^`]*)`/g,
        (_, command) => `\`${[command, ...this.#runFlag()].join(' ')}\``,
      )
  }

  #runFlag(): string[] {
    return this.#run.flatMap((run) => ['--run', run])
  }
}
