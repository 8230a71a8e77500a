import type { Step } from '../chain.js'
import type { Check } from '../checks/check-kinds.js'
import type { AnswerSection } from '../markdown/answer-sections.js'
import type { MarkdownLine } from '../markdown/outline.js'
import { splitLabel } from '../markdown/sections.js'
import type { PlanProblems } from '../problems.js'
import type { StepIds } from '../steps/ids.js'
import { joinedIdsOf } from '../steps/test-first/join-steps.js'
import type { Answer } from './answer.js'
import { readItem } from './read-item.js'
import { requestWithAnswers } from './request.js'

/** An answer, and where the plan has it. */
export interface PlacedAnswer {
  /** The id of a row, which may be joined with others in a step. */
  row: string
  line: number
  lastLine: number
  answer: Answer
}

export function readAnswers(sections: AnswerSection[], ids: StepIds, problems: PlanProblems): PlacedAnswer[] {
  const placed: PlacedAnswer[] = []
  for (const section of sections) {
    const { name, title } = splitLabel(section.label, ids)
    const row = ids.find(name)
    const atHeading = problems.at(section.line)
    if (row === undefined) {
      atHeading.error(`These answers are for step ${name}, which is not in the table. ${ids.hint(name)}`)
      continue
    }
    if (/^(,|&|and|to)\s*#?\d/.test(title))
      atHeading.error('Answers belong to one step. Give each step its own heading.')
    reportStrays(section.strays, problems)
    for (const { line, lastLine, parts, hasOpenFence } of section.items) {
      const answer = hasOpenFence ? { problem: 'A fenced block in this answer never ends. Close it.' } : readItem(parts)
      if ('problem' in answer) {
        problems.at(line).error(answer.problem)
        continue
      }
      const rival = placed.find((other) => other.row === row && other.answer.command === answer.command)
      if (rival)
        problems.at(line).error(`Step ${row} has an answer for this command on line ${rival.line}. Remove one of them.`)
      placed.push({ row, line, lastLine, answer })
    }
  }
  return placed
}

function reportStrays(strays: MarkdownLine[], problems: PlanProblems): void {
  const meant = strays.filter(({ text }) => /`|~~~|<code>|→|->/.test(text))
  for (const { number } of meant)
    problems.at(number).error('This is in no answer. Start an answer with "- ", and indent its other lines.')
  if (strays[0] && meant.length === 0)
    problems
      .at(strays[0].number)
      .warn('This text is in no answer, so the agent never sees it. Move it to the request, or under another heading.')
}

/** The rows that a step was made from. */
export function rowsOf({ id, request }: Step): string[] {
  const joined = joinedIdsOf(request)
  return joined.at(-1) === id ? joined : [id]
}

/** A step with its answers in its request and among its checks. They come last, so that no other check sees what they write. */
export function withAnswers(step: Step, placed: PlacedAnswer[]): Step {
  const own = rowsOf(step).flatMap((id) => placed.filter(({ row }) => row === id))
  const answers = [...new Map(own.map(({ answer }) => [answer.command, answer])).values()]
  const examples = answers.flatMap(({ words, ...example }): Check[] =>
    example.outcomes.length > 0 ? [{ kind: 'example', ...example }] : [],
  )
  return {
    ...step,
    request: requestWithAnswers(step.request, answers),
    ...(answers.length > 0 && { answers }),
    checks: [...step.checks, ...examples],
  }
}
