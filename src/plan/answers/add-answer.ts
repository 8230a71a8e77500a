import { isDeepStrictEqual } from 'node:util'
import { InputError } from '../../support/index.js'
import { planLikeness } from '../backlogs/read-backlog.js'
import { isExampleCheck } from '../checks/check-kinds.js'
import { readDocument } from '../markdown/document.js'
import { splitLabel } from '../markdown/sections.js'
import { PlanTableEditor } from '../markdown/table-editor.js'
import { PlanProblems } from '../problems.js'
import { type Plan, parsePlan } from '../read-plan.js'
import { identifyRows, StepIds } from '../steps/ids.js'
import { type Answer, tidyAnswer } from './answer.js'
import { type PlacedAnswer, readAnswers, rowsOf } from './read-answers.js'
import { requestWithoutAnswers } from './request.js'
import { spellItem } from './write-item.js'

/** A plan's file with an answer in it, in place of the step's earlier one for the same command. */
export function addAnswer(bytes: Buffer, step: string, given: Answer, path: string, root: string): Buffer {
  const answer = tidyAnswer(given)
  if (!answer.command.trim()) throw new InputError('An answer needs a command.')
  if (answer.outcomes.length === 0 && !answer.words) throw new InputError('An answer needs an outcome, or some words.')
  const original = new PlanTableEditor(bytes)
  const text = original.text()
  if (planLikeness(text, path) === 'none')
    throw new InputError(`${path} is a backlog, and only a plan can hold answers. Run \`tieoff init\` on it first.`)
  const { ids, sections, placed } = findAnswers(text)
  const row = ids.find(step)
  if (row === undefined) throw new InputError(`There is no step ${step} in ${path}. ${ids.hint(step)}`)

  const before = parsePlan(text, path, root)
  const rows = before.chain.steps.map(rowsOf).find((each) => each.includes(row)) ?? [row]
  const isReplaced = (other: PlacedAnswer) => rows.includes(other.row) && other.answer.command === answer.command
  const replaced = placed.filter(isReplaced)
  const inPlace = replaced.findLast((other) => other.row === row)
  const section = sections.findLast(({ label }) => ids.find(splitLabel(label, ids).name) === row)
  const after = inPlace?.lastLine ?? section?.items.at(-1)?.lastLine ?? section?.headingEnd ?? Number.POSITIVE_INFINITY
  const heading = section ? [] : [...(/\n\s*\n$/.test(text) ? [] : ['']), `## Answers for step ${row}`]
  const contentsOf = (all: PlacedAnswer[]) => all.map((each) => [each.row, each.answer])
  const others = contentsOf(placed.filter((other) => !isReplaced(other)))

  let reason = 'Mend what `tieoff validate --static` reports, and try again.'
  for (const item of spellItem(answer, (part) => original.canEncode(part))) {
    const file = new PlanTableEditor(bytes)
    const lines = inPlace ? item : [...heading, '', ...item]
    file.insertLines(after, lines)
    for (const { line, lastLine } of replaced.toReversed())
      for (let at = lastLine; at >= line; at--) file.removeRow(at > after ? at + lines.length : at)

    const [plan, now] = [parsePlan(file.text(), path, root), findAnswers(file.text()).placed]
    const isWritten =
      isDeepStrictEqual(contentsOf(now.filter(isReplaced)), [[row, answer]]) &&
      isDeepStrictEqual(contentsOf(now.filter((other) => !isReplaced(other))), others)
    if (!isWritten || !isDeepStrictEqual(withoutAnswers(plan), withoutAnswers(before))) continue
    const error = findNewError(before, plan)
    if (!error) return file.bytes()
    reason = error
  }
  throw new InputError(`${path} would not read as meant with this answer in it, so it is unchanged. ${reason}`)
}

function findAnswers(text: string) {
  const problems = new PlanProblems()
  const { rows, answerSections: sections = [] } = readDocument(text, problems)
  const ids = new StepIds(identifyRows(rows, problems).map(({ id }) => id))
  return { ids, sections, placed: readAnswers(sections, ids, problems) }
}

function withoutAnswers({ chain, sealed }: Plan) {
  const steps = chain.steps.map(({ line, answers, request, checks, ...rest }) => ({
    ...rest,
    request: requestWithoutAnswers(request),
    checks: checks.filter((check) => !isExampleCheck(check)),
  }))
  return { ...chain, steps, sealed }
}

/** The lines that messages name may have moved. */
function findNewError(before: Plan, after: Plan): string | undefined {
  const errorsOf = ({ problems }: Plan) => problems.flatMap((each) => (each.severity === 'error' ? each.message : []))
  const withoutLines = (message: string) => message.replace(/line \d+/g, '')
  const old = errorsOf(before).map(withoutLines)
  return errorsOf(after).find((message) => !old.includes(withoutLines(message)))
}
