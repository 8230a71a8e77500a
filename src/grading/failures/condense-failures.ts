import { type Failure, notRun } from '../../store/index.js'
import { clip, count, oneLine, someOf } from '../../support/index.js'
import {
  capturedOutputHeading,
  failureGist,
  kindOfOutputLine,
  relevantOutput,
  withoutTimings,
} from '../../test-results/index.js'
import { shortMessage } from './report-failures.js'

/** One thing that is wrong, with all that fails because of it. */
interface Cause {
  failure: Failure
  /** Other tests and files that fail in the same words. */
  alike: string[]
  notRunCount: number
  /** Commands that fail because they run it. */
  commands: string[]
}

/** A repair's prompt shows this much of a message. */
const longestMessage = 1500
/** A few tests that fail in the same words may well do so for different reasons. */
const fewestAlike = 4
const mostCausesAtStart = 5

const fileOf = (test: string) => test.split(/::| > /)[0] ?? ''
const isFile = ({ test }: Failure) => /^\S+\.\w+$/.test(test) && fileOf(test) === test

/**
 * Failures as an agent or a person is told them: one for each cause, whose message says what else fails because of it.
 * Nothing may be decided by this list, since names are missing from it.
 */
export function condenseFailures(failures: Failure[]): Failure[] {
  return findCauses(failures).map((cause) => ({ ...cause.failure, message: describeCause(cause) }))
}

/** A line for each of the first few causes. The tests are named above them. */
export function describeCauses(failures: Failure[]): string[] {
  return findCauses(failures)
    .slice(0, mostCausesAtStart)
    .map(({ failure, alike }) => `${count(alike.length + 1, 'failure')}: ${failureGist(failure.message, 400)}`)
}

function findCauses(failures: Failure[]): Cause[] {
  const distinct = withoutSilentParents(mergeRepeats(failures))
  const ran = distinct.filter(({ message }) => message !== notRun)
  const commands = new Map(ran.flatMap((failure) => findRepeated(failure, ran)))
  const causeOf = groupAlike(ran.filter((failure) => !commands.has(failure)))
  for (const [command, repeated] of commands) causeOf.get(repeated.test)?.commands.push(command.test)

  let unexplained: Cause | undefined
  for (const failure of distinct.filter(({ message }) => message === notRun)) {
    const cause = causeOf.get(fileOf(failure.test)) ?? unexplained
    if (cause) cause.notRunCount++
    else unexplained = newCause(failure)
  }
  return [...new Set(causeOf.values()), ...(unexplained ? [unexplained] : [])]
}

const newCause = (failure: Failure): Cause => ({ failure, alike: [], notRunCount: 0, commands: [] })

/** One failure for each name. Two runs of a test tell the same thing twice, but a file may have several problems. */
function mergeRepeats(failures: Failure[]): Failure[] {
  const byName = new Map<string, Failure>()
  for (const [index, failure] of failures.entries()) {
    const name = failure.test || String(index)
    const first = byName.get(name)
    const isTold = first && (fileOf(name) !== name || isCommand(failure) || first.message.includes(failure.message))
    if (!first || first.message === notRun) byName.set(name, failure)
    else if (!isTold) byName.set(name, { ...first, message: `${first.message}\n${failure.message}` })
  }
  return [...byName.values()]
}

/** A test that fails only because one of its subtests does has nothing to add. */
function withoutSilentParents(failures: Failure[]): Failure[] {
  const parents = new Set(
    failures.flatMap(({ test }) => [...test.matchAll(/\/| > /g)].map(({ index }) => test.slice(0, index))),
  )
  const isSilent = (message: string) => /^(failed|(\w+: )?\d+ subtests? failed)$/.test(message)
  return failures.filter(({ test, message }) => !(parents.has(test) && isSilent(message)))
}

const isCommand = ({ message }: Failure) => /^(`.*`, a part of the test command, )?exited with \d+/.test(message)

/** Pairs a command with a failure that it repeats, if every test and error in its output is told by another failure. */
function findRepeated(command: Failure, failures: Failure[]): [Failure, Failure][] {
  if (!isCommand(command)) return []
  const others = failures.filter((failure) => !isCommand(failure))
  const tellers = command.message.split('\n').flatMap((line) => {
    const kind = kindOfOutputLine(line)
    if (kind === 'failed-test') return [others.find(({ test }) => namesTest(line, test))]
    const error = oneLine(line).replace(/^(\w+: )?(\.\/)?/, '')
    return kind === 'diagnostic' ? [others.find(({ message }) => oneLine(message).includes(error))] : []
  })
  const [first] = tellers
  return first && !tellers.includes(undefined) ? [[command, first]] : []
}

/** Runners spell a test's id in their own ways, but each gives its file or its title, as whole words. */
function namesTest(line: string, test: string): boolean {
  const [file = '', ...titles] = test.split(/::| > /)
  // A line from a report has the whole id.
  const id = /^FAILED (\S+ > .*)/.exec(line)?.[1]
  if (id) return test === id || test.startsWith(`${id}/`) || test.startsWith(`${id} > `)
  const namedFile = /^\s*(?:FAIL|FAILED|ERROR) +(\S+?\.\w+)(?=::|\s|$)/.exec(line)?.[1]
  if (namedFile && !file.endsWith(namedFile) && !namedFile.endsWith(file)) return false
  // Go and node:test give a line to the parent of a subtest too.
  const names = titles.flatMap((title) => title.split('/')[0] || [])
  // Jest gives one to the file, and a file that did not load has no titles.
  const isOnlyFile = namedFile !== undefined && !/::| > /.test(line)
  return isOnlyFile || names.some((name) => wordsOf(line).includes(wordsOf(name)))
}

const wordsOf = (text: string) => ` ${text.replace(/[^\p{L}\p{N}_]+/gu, ' ').trim()} `

/** The cause of each failure, by its name. */
function groupAlike(failures: Failure[]): Map<string, Cause> {
  const groups = new Map<string, Failure[]>()
  const groupOf = new Map<Failure, Failure[]>()
  for (const failure of failures) {
    const key = isCommand(failure) ? withoutTimings(failure.message) : errorOf(failure.message)
    const group = groups.get(key) ?? []
    group.push(failure)
    groupOf.set(failure, group)
    // Of a long list, the later failures have only the start of their message.
    if (group.length === 1) groups.set(shortMessage(failure.message), group).set(key, group)
  }
  const causes = new Map<string, Cause>()
  for (const [failure, group] of groupOf) {
    const [first = failure] = group
    const isOneCause =
      group.length >= fewestAlike || group.every(isFile) || (group.every(isCommand) && first.message.includes('\n'))
    const shared = isOneCause && first !== failure ? causes.get(first.test) : undefined
    shared?.alike.push(failure.test)
    causes.set(failure.test || failure.message, shared ?? newCause(failure))
  }
  return causes
}

/** An exception is the same whatever each test printed before it. After an assertion, the output may hold the values. */
function errorOf(message: string): string {
  const isException = /^(?!Assertion)[\w.]*(Error|Exception): /.test(message)
  return isException ? (message.split(`\n${capturedOutputHeading}\n`)[0] ?? '') : message
}

function describeCause({ failure, alike, notRunCount, commands }: Cause): string {
  const others = failure.message === notRun ? 'other test' : 'test'
  const notes = [
    ...(notRunCount > 0 ? [`${count(notRunCount, others)} did not run.`] : []),
    ...(commands.length > 0 ? [clip(`This also fails: ${someOf(commands, 3)}`, 250)] : []),
  ]
  if (alike.length > 0) {
    const room = Math.max(300, longestMessage - [failure.message, ...notes].join('\n').length - 60)
    const longestName = Math.max(...alike.slice(0, 30).map(({ length }) => length + 2))
    const most = Math.min(30, Math.max(1, Math.floor(room / longestName)))
    notes.unshift(clip(`${alike.length} more failed in the same way: ${someOf(alike, most)}`, room + 60))
  }
  if (notes.length === 0) return failure.message
  const note = notes.join('\n')
  return `${relevantOutput(failure.message, longestMessage - note.length - 1)}\n${note}`
}
