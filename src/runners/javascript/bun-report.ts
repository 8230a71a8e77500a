import { plainText } from '../../support/index.js'
import { type Report, readReport, type TestResult, testId, withoutStackTrace } from '../../test-results/index.js'

const fileHeading = /^(\S.*\.[cm]?[jt]sx?):$/
const resultLine = /^(\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.*?)(?: \(attempt \d+\))?(?: \[[\d.]+m?s\])?$/
const quotedSource = /^\s*(\d+ \| |\^$)/
// assets/runners/javascript/bun-failing.cjs adds this to the title of a `test.failing`.
const failingMark = ' [tieoff: failing]'
const rule = /^-{20,}$/

/**
 * Bun's JUnit report gives the outcomes. It has no messages and leaves out a file that does not load, so those come from
 * what Bun prints, which can add a problem but never a pass.
 */
export function readBunReport(xml: string, output: string): Report {
  // The class repeats the titles, backwards.
  const written = readReport(Buffer.from(skipExpectedFailures(xml).replace(/ classname="[^"]*"/g, '')))
  const { messages, problems } = readOutput(output.replaceAll(failingMark, ''))
  const tests = written.tests.map((test): TestResult => {
    const message = test.outcome === 'failed' && messages.get(test.id.replace(/ \(\d+\)$/, ''))
    return message ? { ...test, message } : test
  })
  const isHook = ({ id, outcome }: TestResult) => outcome === 'failed' && / > \(unnamed\)( \(\d+\))?$/.test(id)
  const ofHooks = tests
    .filter(isHook)
    .map(({ file, message = '' }) => ({ file, message: `A hook failed.\n${message}` }))
  return {
    tests: tests.filter((test) => !isHook(test)),
    problems: [...(xml ? written.problems : []), ...problems, ...ofHooks],
  }
}

function skipExpectedFailures(xml: string): string {
  const skip = (passed: string, start: string) =>
    start.includes(failingMark) ? `${start}><skipped /></testcase>` : passed
  return xml.replace(/(<testcase [^>]*)\/>/g, skip).replaceAll(failingMark, '')
}

function readOutput(output: string) {
  const messages = new Map<string, string>()
  const problems: Report['problems'] = []
  const lines = output.split('\n').map(plainText)
  const tell = (part: string[]) => withoutStackTrace(part.filter((line) => !quotedSource.test(line)).join('\n'))
  let file: string | undefined
  let from = 0
  for (const [at, line] of lines.entries()) {
    const [, mark, name] = resultLine.exec(line) ?? []
    const heading = lines[at - 1] === '' ? fileHeading.exec(line)?.[1] : undefined
    if (line === '# Unhandled error between tests') {
      const end = lines.findIndex((other, index) => index > at + 1 && rule.test(other))
      problems.push({ file, message: tell(lines.slice(at + 2, end)) })
      from = end + 1
    } else if (mark === '(fail)' || mark === '✗') {
      const timeOut = /^ +\^ (.*)/.exec(lines[at + 1] ?? '')?.[1] ?? ''
      // The summary at the end names each failure again.
      if (!messages.has(testId(file, name))) messages.set(testId(file, name), tell([...lines.slice(from, at), timeOut]))
      from = at + (timeOut ? 2 : 1)
    } else if (mark || heading) from = at + 1
    file = heading ?? file
  }
  return { messages, problems }
}
