import { relative } from 'node:path'
import type { OpenBacklog, PlanAdditions } from '../../plan/index.js'
import type { InitResult } from '../../run/index.js'
import { clip, count, groupBy, someOf, typedCommand } from '../../support/index.js'
import type { Section } from './init-screen.js'

type Created = Extract<InitResult, { kind: 'created' }>

/** What `init` read and wrote. `source` is the backlog's name, and `problems` are those of both files, as lines. */
export function initSections(result: InitResult, source: string, problems: string[]): Section[] {
  const { plan, backlog } = result
  const path = relative(process.cwd(), plan.path)
  return [
    { items: backlog ? [`Read ${source} as ${backlog.format}: ${describeSize(backlog)}.`] : [] },
    ...(result.kind === 'extended'
      ? additionSections(result.additions, path)
      : [stepList(backlog ? plan.chain.steps : [])]),
    ...(backlog ? backlogSections(backlog, result.kind === 'created') : []),
    ...(result.kind === 'created' ? settingSections(result) : []),
    { label: 'Note', items: [...(result.kind === 'created' ? applicationNote(result) : []), ...result.notes] },
    {
      items:
        problems.length > 3
          ? [...problems.slice(0, 2), `And ${problems.length - 2} more, which --json lists.`]
          : problems,
    },
    { items: closingLines(result, path) },
  ]
}

/** With those that are left out, this accounts for every open ticket. */
function describeSize({ steps, folded }: OpenBacklog): string {
  const within = [
    folded?.subtasks && count(folded.subtasks, 'subtask'),
    folded?.epics && `${count(folded.epics, 'epic')} as context`,
  ].filter(Boolean)
  return count(steps.length, 'open task') + (within.length > 0 ? `, with ${within.join(' and ')}` : '')
}

const titleOf = ({ request }: { request: string }) => request.split('\n', 1)[0] ?? ''

function stepList(steps: { id: string; request: string }[]): Section {
  const width = Math.max(0, ...steps.map(({ id }) => id.length))
  return { items: steps.map((step) => `  ${step.id.padEnd(width)}  ${titleOf(step)}`), fewest: 4 }
}

function backlogSections({ context, leftOut, readings }: OpenBacklog, isNew: boolean): Section[] {
  const others = readings
    .slice(1)
    .map((each) => `--by ${each.name}: ${count(each.stepCount, 'step')}, ${each.description}`)
  const reasons = [
    ...groupBy(
      leftOut.filter(({ reason }) => reason !== 'layout'),
      ({ reason, title }) => `${title === undefined ? 'passage' : 'task'} ${reason}`,
    ),
  ]
  const left = reasons.map(([, all]) => {
    const places = [
      ...new Set(all.map(({ lines: [first, last] }) => (first === last ? `${first}` : `${first}-${last}`))),
    ]
    const what = count(all.length, all[0]?.title === undefined ? 'passage' : 'task')
    // A folder or a tracker has no lines.
    if (all.every(({ lines: [, last], title }) => last === 1 && title !== undefined))
      return `${what} as ${all[0]?.reason}: ${all.map(({ title }) => title).join(', ')}`
    return `${what} as ${all[0]?.reason} (${/^\d+$/.test(places.join()) ? 'line' : 'lines'} ${someOf(places, 3)})`
  })
  return [
    {
      label: 'Ambiguous',
      items:
        isNew && others.length > 0
          ? [`Took "${readings[0]?.name}". For another reading, run this again with`, ...others]
          : [],
    },
    { label: 'Instructions', items: describeContext(context.join('\n')), fewest: 1 },
    { label: 'Left out', items: left, fewest: 3 },
  ]
}

/** It names the sections, since one that was meant as a task would otherwise go unnoticed. */
function describeContext(text: string): string[] {
  const lines = text.split('\n').filter((line) => line.trim())
  const prose = text.replace(/^ *(```|~~~).*?^ *\1/gms, '')
  const headings = [...prose.matchAll(/^#+ (.+)/gm)].map(([, name = '']) => name)
  return lines.length > 0 ? [`${count(lines.length, 'line')}: ${headings.join(', ') || lines[0]}`] : []
}

function settingSections({ dir, runners, settings }: Created): Section[] {
  const { setup, build, always, copy, suite, instructions, ...maps } = settings
  const commands = (label: string, all: string[]): Section => ({ label, items: all, fewest: 1 })
  const names = (label: string, all: string[]): Section => ({
    label,
    items:
      all.length > 0
        ? [
            all.length > 3
              ? `${count(all.length, label === 'copy' ? 'path' : 'name')}: ${all.join(', ')}`
              : all.join(', '),
          ]
        : [],
    // A person must see which of their ignored files the agent gets.
    fewest: label === 'copy' && all.length <= 10 ? undefined : 1,
  })
  return [
    { label: 'Package', items: dir ? [`${dir}, where the agent is told to work`] : [] },
    {
      label: 'Tests',
      items: [someOf(runners, 2) || 'none found, so set "suite" or give each step a check'],
      fewest: 1,
    },
    commands('setup', setup),
    commands('build', build),
    commands('always', always),
    ...Object.entries<object | undefined>(maps).map(([label, map]) => names(label, Object.keys(map ?? {}))),
    names('copy', copy),
  ]
}

function applicationNote({ applications }: Created): string[] {
  const [first, ...rest] = applications
  if (first === undefined) return []
  return [
    `There are several applications here, and every step tests them all. To take one, run this again with \`--dir ${typedCommand([first])}\`${rest.length > 0 ? ` (or ${someOf(rest, 3)})` : ''}.`,
  ]
}

function additionSections({ added, known, contextIn }: PlanAdditions, path: string): Section[] {
  const tickets = [...known].map(([ticket, { row, isGuess }]) => ({ title: clip(titleOf(ticket), 80), row, isGuess }))
  const sure = tickets.flatMap(({ row, isGuess }) => (row && !isGuess ? row.id : []))
  const lines = [
    sure.length > 0 && `Already in ${path}: ${sure.length > 1 ? 'steps' : 'step'} ${someOf(sure, 10)}.`,
    ...tickets.map(({ title, row, isGuess }) => {
      if (!row) return `Not added again, as its row was removed or rewritten: "${title}". If you want it, add a row.`
      return isGuess && `Took "${title}" to be step ${row.id}, "${clip(titleOf(row), 80)}". If it is new, add a row.`
    }),
    contextIn &&
      `Added the backlog's new context to ${contextIn === 'requests' ? 'the new requests' : '"instructions"'}.`,
    added.length > 0 ? `Added ${count(added.length, 'ticket')} to ${path}:` : 'No ticket is new.',
  ]
  return [{ items: lines.filter((line) => typeof line === 'string') }, stepList(added)]
}

function closingLines({ kind, plan, backlog, isUsualPlace }: InitResult, path: string): string[] {
  const errors = plan.problems.filter(({ severity }) => severity === 'error').length
  const steps = count(plan.chain.steps.length, 'step')
  const joined = backlog && kind === 'created' && plan.chain.steps.length < backlog.steps.length
  const size = `${steps}${joined ? ', as failing tests join the work that makes them pass' : ''}`
  const state = `${kind === 'created' ? `Wrote ${path}:` : `${path} has`} ${errors > 0 ? count(errors, 'error') : size}.`
  const command = (name: string) => `\`${typedCommand(['tieoff', name, ...(isUsualPlace ? [] : [path])])}\``
  if (!backlog || errors > 0) return [state, `Next: edit ${path}. Then ${command('validate')} tries it on your code.`]
  return [state, `Next: ${command('ask')} finds what the requests leave open, and ${command('run')} starts.`]
}
