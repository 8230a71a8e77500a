import { maskTypes } from '../../masks/index.js'
import { codeSpan, plainText } from '../../support/index.js'
import { fencedBlock } from '../markdown/code-spans.js'
import type { Answer } from './answer.js'

// Journals hold requests, so other words here would hide the answers in those of earlier runs.
const lead = '\n\nThe author of this request has settled these points:\n\n'

const generalRule =
  'Each is one example of a general rule. Implement the rule, and do not special-case these inputs. Each input runs at the top of a fresh checkout, and gives what it prints, trimmed.'

const mask = new RegExp(`<(${maskTypes.join('|')})( \\d+)?>`)

const notation: { isUsed(answer: Answer): boolean; meaning: string }[] = [
  {
    isUsed: ({ command }) => /^\s*(python3?|py|js|javascript|ts|typescript|node)( \S+)?:(\s|[\w$.]+\()/.test(command),
    meaning:
      'An input that starts with a language and a colon, such as `python:` or `js:`, is one expression, and gives its value. A module that is named before the colon has its names in scope.',
  },
  {
    isUsed: ({ outcomes }) => outcomes.some((text) => mask.test(text)),
    meaning: 'A mask such as `<uuid>` or `<timestamp>` stands for any value of that kind.',
  },
  {
    isUsed: ({ outcomes }) => outcomes.some((text) => /^\(exit [1-9]\d*\)$/m.test(text)),
    meaning:
      'A last line such as `(exit 1)` is not printed: it says that the input fails with that exit code, or throws, with the error above it.',
  },
  {
    isUsed: ({ outcomes }) => outcomes.some((text) => text.endsWith('(exit 0)')),
    meaning: 'A last line `(exit 0)` is not printed: it says that the input must succeed.',
  },
]

/** A request that ends with its answers, as an agent reads them. */
export function requestWithAnswers(request: string, answers: Answer[]): string {
  // The last lead must always be ours, so a request that quotes it gets one even with no answers.
  if (answers.length === 0) return request.includes(lead) ? `${request}${lead}None.` : request
  const meanings = notation.filter(({ isUsed }) => answers.some(isUsed)).map(({ meaning }) => meaning)
  return `${request}${lead}${[...answers.map(describeAnswer), [generalRule, ...meanings].join(' ')].join('\n\n')}`
}

/** A step's request as its author wrote it. `Step.request` ends with the answers. */
export function requestWithoutAnswers(request: string): string {
  const end = request.lastIndexOf(lead)
  return end === -1 ? request : request.slice(0, end)
}

/** Every line is indented, so nothing that an answer holds can pass for the lead. */
function describeAnswer({ question, command, outcomes, words }: Answer): string {
  const lines = [
    ...(question ? [`Question: ${question}`] : []),
    labelled('Input', command),
    ...outcomes.map((outcome, index) => labelled(index === 0 ? 'It must give' : 'Or, equally good', outcome)),
    ...(words ? [`The author says: ${words}`] : []),
  ]
  return `- ${plainText(lines.join('\n')).replace(/\n(?!\n)/g, '\n  ')}`
}

function labelled(label: string, code: string): string {
  if (code === '') return `${label}: no output`
  if (!code.includes('\n')) return `${label}: ${codeSpan(code)}`
  return `${label}:\n${fencedBlock(code)}`
}
