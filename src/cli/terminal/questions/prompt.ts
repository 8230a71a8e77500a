import type { Reply, SavedAnswer, StepQuestion } from '../../../ask/index.js'
import { InputError, isOperationalError, messageOf, plainText } from '../../../support/index.js'
import { briefOutcome } from './answer-text.js'
import { Keyboard } from './keyboard.js'
import { currentScreen, questionCard, wrapWords } from './question-card.js'
import { readText } from './read-text.js'

type Move = 'skip' | 'back' | 'stop'

/** Asks each question in the terminal, and saves each answer as it is given. */
export async function promptForAnswers(
  questions: StepQuestion[],
  save: (id: string, reply: Reply) => Promise<SavedAnswer>,
): Promise<SavedAnswer[]> {
  using keyboard = new Keyboard()
  const saved = new Map<string, SavedAnswer>()
  let at = 0
  for (let asked = questions[at]; asked; asked = questions[at]) {
    await keyboard.dropTypedAhead()
    if (keyboard.isStopped) break
    const { id } = asked.question
    const reply = await askOne(keyboard, asked, `${at + 1} of ${questions.length}`, saved.get(id))
    if (reply === 'stop') break
    if (reply === 'back') at = Math.max(0, at - 1)
    else if (reply === 'skip') at += 1
    else
      try {
        const answer = await save(id, reply)
        saved.set(id, answer)
        say(`✔ Saved ${describeAnswer(answer, asked)}.`, 'green')
        at += 1
      } catch (error) {
        if (!(error instanceof InputError) && !isOperationalError(error)) throw error
        say(`Not saved. ${messageOf(error)}`, 'red')
        say('Press a key to see the question again.')
        await keyboard.nextChoice()
      }
  }
  return [...saved.values()]
}

async function askOne(
  keyboard: Keyboard,
  asked: StepQuestion,
  title: string,
  earlier?: SavedAnswer,
): Promise<Reply | Move> {
  const { options } = asked.question
  show(asked, title, earlier)
  let hasHinted = false
  for (;;) {
    const key = await keyboard.nextChoice()
    if (key === undefined || key === 'q') return 'stop'
    if (/^[1-9]$/.test(key) && Number(key) <= options.length) return { option: Number(key) }
    if (key === 'a') return { any: true }
    if (key === 's') return 'skip'
    if (key === 'b' || key === 'u') return 'back'
    if (key === 'm') show(asked, title, earlier, Number.POSITIVE_INFINITY)
    else if (key === 'v' || key === 'w') {
      const reply = await (key === 'v' ? readValue(keyboard) : readWords(keyboard))
      if (reply || keyboard.isStopped) return reply ?? 'stop'
      show(asked, title, earlier)
    } else if (!hasHinted) {
      hasHinted = true
      say(
        `${key === 'several' ? 'A paste or a held key' : 'That key'} answers nothing. Press one of the keys above.`,
        'yellow',
      )
    }
  }
}

function describeAnswer({ outcomes }: SavedAnswer, { question }: StepQuestion): string {
  const [outcome, other] = outcomes
  if (outcome === undefined) return 'your words, which are no check'
  if (other !== undefined) return 'any of the options'
  const option = question.options.indexOf(outcome) + 1
  return option > 0 ? `option ${option}` : `your own value: ${briefOutcome(outcome)}`
}

const editingKeys = 'Enter saves, \\ and Enter starts a new line, and Esc goes back.'

async function readValue(keyboard: Keyboard): Promise<Reply | undefined> {
  say(`Type the whole outcome that the input must give.\n${editingKeys}`)
  const expect = await readText(keyboard)
  if (expect === undefined) return undefined
  if (expect.trim() !== '') return { expect }
  say('Must the input print nothing at all? Press y, or any other key to go back.')
  return (await keyboard.nextChoice()) === 'y' ? { expect: '' } : undefined
}

async function readWords(keyboard: Keyboard): Promise<Reply | undefined> {
  say(`Say what you want. The agent is told this, and nothing checks it.\n${editingKeys}`)
  const text = await readText(keyboard)
  return text?.trim() ? { text } : undefined
}

function show(asked: StepQuestion, title: string, earlier: SavedAnswer | undefined, rows = currentScreen().rows): void {
  const screen = currentScreen()
  const { colors, columns } = screen
  const keys = [
    [`1-${asked.question.options.length}`, 'pick'],
    ['a', 'any of these'],
    ['v', 'own value'],
    ['w', 'words'],
    ['s', earlier ? 'keep' : 'skip'],
    ['b', 'back'],
    ['m', 'more'],
    ['q', 'stop'],
  ].map(([key, meaning]) => `${colors.bold(colors.cyan(key))} ${meaning}`)
  const footer = [
    ...(earlier ? wrapWords(`You answered with ${describeAnswer(earlier, asked)}.`, columns) : []),
    ...wrapWords(keys.join('  '), columns),
  ]
  // One row is the cursor's, and one parts the keys from the options.
  const room = rows - footer.length - 2
  const card = questionCard(asked, title, { ...screen, rows: room })
  const isCutOff = card.length > screen.rows - footer.length - 2
  const parting = isCutOff ? colors.yellow(`↑ Scroll up for the start of ${title}.`) : ''
  process.stdout.write(`\n${[...card, parting, ...footer].join('\n')}\n`)
}

function say(text: string, color?: 'green' | 'red' | 'yellow'): void {
  const { colors, columns } = currentScreen()
  const rows = wrapWords(plainText(text), columns)
  process.stdout.write(`${(color ? rows.map(colors[color]) : rows).join('\n')}\n`)
}
