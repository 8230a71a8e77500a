import type { Finding, Findings } from '../../store/index.js'
import { count, groupBy } from '../../support/index.js'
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
  const worstFirst = ['trivial', 'over-mocked', 'duplicate', 'unknown', 'useful']
  return [
    ...losses.map(lossFinding),
    ...worstFirst.flatMap((label) => tests.filter((test) => test.label === label).map(testFinding)),
    ...[...groupBy(unprotected, ({ file }) => file)].map(([file, lines]) => unprotectedFinding(file, lines)),
  ]
}

function testFinding({ file, name, line, label, reason, facts }: AuditedTest): Finding {
  return {
    source: 'audit',
    title: name,
    label,
    weight: label === 'useful' ? 'good' : 'advice',
    where: line ? `${file}:${line}` : file,
    facts: [{ name: 'Why', text: reason }, ...facts],
  }
}

function lossFinding({ file, name, change, removed = [], added = [] }: TestLoss): Finding {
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

function unprotectedFinding(file: string, lines: UnprotectedLine[]): Finding {
  const sorted = lines.toSorted((a, b) => a.line - b.line)
  const reached = sorted.filter(({ isReached }) => isReached)
  const unreached = sorted.filter(({ isReached }) => !isReached).map(({ line, before }) => `${line}: ${before}`)
  const more = reached.slice(mostLinesShown).map(({ line }) => line)
  const facts: Finding['facts'] = reached.slice(0, mostLinesShown).map(({ line, before, after }) => ({
    name: `All stay green with line ${line} as`,
    text: `- ${before}\n+ ${after}`,
    isCode: true,
  }))
  if (more.length > 0) facts.push({ name: 'Likewise', text: `lines ${more.join(', ')}` })
  if (unreached.length > 0) facts.push({ name: 'No test runs', text: unreached.join('\n'), isCode: true })
  const title = `No test protects ${count(lines.length, 'changed line')}`
  return { source: 'audit', title, label: 'unprotected', weight: 'advice', where: file, facts }
}
