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
  readonly #seen: Map<string, string>
  /** Whether a decision names the work that was shown, since that may have changed by the time it is typed. */
  readonly namesWork: boolean

  /** A command with no id acts on the latest run. Whatever may be read after a later one began sets `namesRun`. */
  constructor(
    { run, isLatest, running = false, steps = [] }: Pick<Summary, 'run' | 'isLatest'> & Partial<Summary>,
    namesRun = false,
  ) {
    this.namesWork = namesRun || running
    this.#run = this.namesWork || !isLatest ? [quote([run])] : []
    this.#seen = new Map(this.namesWork ? steps.map(({ id, seen }) => [id, seen]) : [])
  }

  forStep(verb: StepVerb, id: string): string {
    return this.#withId(verb, id, [...this.#runFlag(), ...this.#seenFlag(verb, id), ...[textFlags[verb] ?? []].flat()])
  }

  /** For the id of a probe's result, or of an examiner's question. `seen` names the result or the question as it is shown. */
  forResult(verb: 'pin' | 'answer', id: string, seen: string, ...flags: string[]): string {
    return this.#withId(verb, id, [...flags, ...this.#runFlag(), ...(this.namesWork ? ['--seen', seen] : [])])
  }

  #withId(verb: string, id: string, flags: string[]): string {
    // An id that begins with a hyphen would be read as a flag.
    const words = id.startsWith('-') ? [...flags, '--', quote([id])] : [quote([id]), ...flags]
    return ['tieoff', verb, ...words].join(' ')
  }

  forRun(command: 'approve --all' | 'take' | 'resume' | 'review' | 'report --open'): string {
    const takesId = command !== 'approve --all' && command !== 'take'
    return ['tieoff', command, ...(takesId ? this.#run : this.#runFlag())].join(' ')
  }

  /** Names the run in the commands that one of tieoff's own messages quotes. */
  inMessage(message: string): string {
    return message
      .replace(
        /`tieoff (resume|review|status|report)`/g,
        (_, verb) => `\`${['tieoff', verb, ...this.#run].join(' ')}\``,
      )
      .replace(
        /`(tieoff (approve|answer|reject|open|diff|take)\b(?: (\S+?)(?=`| --))?[^`]*)`/g,
        (_, command, verb, id) => `\`${[command, ...this.#runFlag(), ...this.#seenFlag(verb, id)].join(' ')}\``,
      )
  }

  #seenFlag(verb: string, id: string): string[] {
    const seen = ['approve', 'answer', 'reject'].includes(verb) && this.#seen.get(id)
    return seen ? ['--seen', seen] : []
  }

  #runFlag(): string[] {
    return this.#run.flatMap((run) => ['--run', run])
  }
}
