import type { Finding, Findings } from '../../store/index.js'
import { count } from '../../support/index.js'
import type { Audit, AuditedTest, UnprotectedLine } from './audit-result.js'
import { labels } from './label.js'
import type { TestLoss } from './losses.js'

const mostLinesShown = 10

export function auditFindings(audit: Audit, since: string): Findings {
  const { tests, mutants, notes } = audit
  const tally = labels.flatMap((label) => {
    const amount = tests.filter((test) => test.label === label).length
    return amount > 0 ? `${amount} ${label}` : []
  })
  const tried = mutants.filter(({ outcomes }) => Object.keys(outcomes).length > 0)
  const caught = tried.filter(({ status }) => status === 'caught')
  return {
    format: 1,
    title: 'Test audit',
    summary: [
      tests.length > 0
        ? `${count(tests.length, 'test')} added or changed since ${since}: ${tally.join(', ')}.`
        : `No test was added or changed since ${since}.`,
      ...(tried.length > 0
        ? [`${count(tried.length, 'mutant')} tried, ${caught.length} caught. The labels hold for those mutants only.`]
        : []),
      ...notes,
    ],
    ...(!audit.isComplete && { outcome: 'blocked' }),
    findings: listFindings(audit),
  }
}

export function listFindings({ tests, losses, unprotected }: Audit): Finding[] {
  const files = [...new Set(unprotected.map(({ file }) => file))]
  return [
    ...losses.map(ofLoss),
    ...['trivial', 'over-mocked', 'duplicate', 'unknown', 'useful'].flatMap((label) =>
      tests.filter((test) => test.label === label).map(ofTest),
    ),
    ...files.map((file) =>
      ofLines(
        file,
        unprotected.filter((line) => line.file === file),
      ),
    ),
  ]
}

function ofTest({ file, name, line, label, reason, facts }: AuditedTest): Finding {
  return {
    source: 'audit',
    title: name,
    label,
    weight: label === 'useful' ? 'good' : 'advice',
    where: line ? `${file}:${line}` : file,
    facts: [{ name: 'Why', text: reason }, ...facts],
  }
}

function ofLoss({ file, name, change, removed = [], added = [] }: TestLoss): Finding {
  const lines = [...removed.map((text) => `- ${text}`), ...added.map((text) => `+ ${text}`)]
  const why = {
    deleted: 'It passed on the base, and is gone.',
    skipped: 'It passed on the base, and no longer runs.',
    weakened: 'It asserts less than it did on the base.',
  }
  const facts = [
    { name: 'Why', text: why[change] },
    ...(lines.length > 0 ? [{ name: 'Assertions', text: lines.join('\n'), isCode: true }] : []),
  ]
  return { source: 'audit', title: name, label: change, weight: 'advice', where: file, facts }
}

function ofLines(file: string, lines: UnprotectedLine[]): Finding {
  const sorted = lines.toSorted((a, b) => a.line - b.line)
  const [reached, unreached] = [true, false].map((is) => sorted.filter(({ isReached }) => isReached === is)) as [
    UnprotectedLine[],
    UnprotectedLine[],
  ]
  const more = reached.slice(mostLinesShown).map(({ line }) => line)
  return {
    source: 'audit',
    title: `No test protects ${count(lines.length, 'changed line')}`,
    label: 'unprotected',
    weight: 'advice',
    where: file,
    facts: [
      ...reached.slice(0, mostLinesShown).map(({ line, before, after }) => ({
        name: `All stay green with line ${line} as`,
        text: `- ${before}\n+ ${after}`,
        isCode: true,
      })),
      ...(more.length > 0 ? [{ name: 'Likewise', text: `lines ${more.join(', ')}` }] : []),
      ...(unreached.length > 0
        ? [
            {
              name: 'No test runs',
              text: unreached.map(({ line, before }) => `${line}: ${before}`).join('\n'),
              isCode: true,
            },
          ]
        : []),
    ],
  }
}
