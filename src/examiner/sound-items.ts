import { z } from 'zod'
import { type Probe, probeSchema, questionSchema, type SecretMask } from '../store/index.js'
import { clip, count, oneLine, plainText } from '../support/index.js'

const askedSchema = questionSchema.pick({ text: true, command: true, options: true })
/** A question as the examiner wrote it. */
export type AskedQuestion = z.infer<typeof askedSchema>

const discardedSchema = z.object({ command: z.string(), reason: z.string() })
/** `reason` completes "discarded, because …". */
export type DiscardedItem = z.infer<typeof discardedSchema>

export const examinerItemsSchema = z.object({
  questions: z.array(askedSchema),
  probes: z.array(probeSchema),
  discarded: z.array(discardedSchema),
})
/** What an examiner gave, in good form and free of secrets. None of it has been run yet. */
export type ExaminerItems = z.infer<typeof examinerItemsSchema>

const most = { questions: 8, probes: 30, discarded: 20, options: 3, text: 400, characters: 2000, lines: 40 }

const questionShape = z.object({ text: z.string(), command: z.string(), options: z.array(z.unknown()) })
const probeShape = z.object({ command: z.string(), expects: probeSchema.shape.expects.catch(undefined) })

/** Would make a terminal show another command than the one that runs. */
const hiddenCharacter = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/u
const holdsSecret = 'it holds a secret'

/** Keeps each item that is in good form, and says of each other one why it is not. */
export function keepSoundItems(file: { questions: unknown[]; probes: unknown[] }, mask: SecretMask): ExaminerItems {
  const questions = sift(file.questions, 'question', most.questions, mask, (item) => readQuestion(item, mask))
  const probes = sift(file.probes, 'probe', most.probes, mask, (item) => readProbe(item, mask))
  return { questions: questions.kept, probes: probes.kept, discarded: [...questions.discarded, ...probes.discarded] }
}

function sift<T extends { command: string }>(
  items: unknown[],
  noun: string,
  mostKept: number,
  mask: SecretMask,
  read: (item: unknown) => T | string,
): { kept: T[]; discarded: DiscardedItem[] } {
  const kept: T[] = []
  const discarded: DiscardedItem[] = []
  for (const [index, item] of items.entries()) {
    if (kept.length === mostKept || discarded.length === most.discarded) {
      const command = count(items.length - index, `more ${noun}`)
      discarded.push({ command, reason: `the examiner wrote too many (${items.length})` })
      break
    }
    const found = read(item)
    if (typeof found === 'string')
      discarded.push({ command: nameOf(item, mask) || `${noun} ${index + 1}`, reason: found })
    else if (!kept.some(({ command }) => command === found.command)) kept.push(found)
    else discarded.push({ command: nameOf(item, mask), reason: `an earlier ${noun} has the same input` })
  }
  return { kept, discarded }
}

/** Masked before it is shortened, which could leave half a secret. */
function nameOf(item: unknown, mask: SecretMask): string {
  const command: unknown = typeof item === 'string' ? item : Object(item).command
  return typeof command === 'string' ? clip(oneLine(mask(shownText(command))), 200) : ''
}

function shownText(text: string): string {
  return plainText(text.replaceAll('\r\n', '\n'))
    .replace(/[\u202a-\u202e\u2066-\u2069]/g, '')
    .trim()
}

function whyUnfit(command: string, mask: SecretMask): string | undefined {
  if (command === '') return 'it has no command'
  if (command.length > most.characters) return `its command is longer than ${most.characters} characters`
  if (hiddenCharacter.test(command)) return 'its command holds control characters'
  return mask(command) === command ? undefined : holdsSecret
}

function readProbe(item: unknown, mask: SecretMask): Probe | string {
  const probe = probeShape.safeParse(typeof item === 'string' ? { command: item } : item).data
  if (!probe) return 'a probe must be a command, or an object with "command"'
  const command = probe.command.trim()
  return whyUnfit(command, mask) ?? { command, ...(probe.expects && { expects: probe.expects }) }
}

function readQuestion(item: unknown, mask: SecretMask): AskedQuestion | string {
  const asked = questionShape.safeParse(item).data
  if (!asked) return 'a question needs "text", "command" and a list of "options"'
  const written = z.array(z.string()).safeParse(asked.options).data
  if (!written) return 'each option must be the text that the command prints, and not an object or a list'
  const [text, command] = [shownText(asked.text), asked.command.trim()]
  const options = [...new Set(written.map(shownText))]
  const unfit = whyUnfit(command, mask)
  if (unfit) return unfit
  if (text === '') return 'it has no text'
  if (options.length < 2) return 'it has no two options that differ'
  const shown = options.slice(0, most.options)
  if (shown.some((option) => option.length > most.characters || option.split('\n').length > most.lines))
    return 'an option is too long to read'
  if ([text, ...shown].some((part) => mask(part) !== part)) return holdsSecret
  return { text: clip(oneLine(text), most.text), command, options: shown }
}
