import { z } from 'zod'
import { messageOf, oneLine } from '../../support/index.js'
import { withoutStackTrace } from '../messages/without-stack-trace.js'
import { type Report, type TestOutcome, type TestResult, testId, testResult, unreadable } from '../result.js'
import { filePath, title } from './names.js'

const optionalText = z.string().optional().catch(undefined)

const testSchema = z.object({
  name: z.string(),
  status: z.enum(['passed', 'failed', 'skipped', 'pending', 'other']),
  suite: z.union([z.string(), z.array(z.string())]).catch([]),
  filePath: optionalText,
  message: optionalText,
  flaky: z.boolean().catch(false),
  retryAttempts: z.array(z.object({ status: optionalText, message: optionalText })).catch([]),
})

const reportSchema = z.object({
  results: z.object({
    summary: z.object({ failed: z.number() }).catch({ failed: 0 }),
    tests: z.array(testSchema),
  }),
})

export function readCtrf(text: string): Report {
  let json: unknown
  try {
    json = JSON.parse(text.slice(Math.max(0, text.search(/^[ \t]*\{/m)), text.lastIndexOf('}') + 1))
  } catch (error) {
    return unreadable(`the JSON is malformed or cut short (${oneLine(messageOf(error))})`)
  }
  const parsed = reportSchema.safeParse(json)
  if (!parsed.success) {
    const [issue] = parsed.error.issues
    return unreadable(`the JSON is not CTRF (${issue?.path.join('.')}: ${issue?.message})`)
  }
  const { summary, tests } = parsed.data.results
  const results = tests.map(readTest)
  const isUnexplained =
    summary.failed > 0 && !results.some(({ outcome }) => outcome === 'failed' || outcome === 'flaky')
  return {
    tests: results,
    problems: isUnexplained ? [{ message: 'the summary counts failures, but no test failed' }] : [],
  }
}

function readTest(test: z.infer<typeof testSchema>): TestResult {
  const file = filePath(test.filePath)
  const suites = [test.suite].flat().filter((suite) => filePath(suite) !== file)
  const failedTry = test.retryAttempts.find(({ status }) => status === 'failed')
  let outcome: TestOutcome = test.status === 'pending' || test.status === 'other' ? 'skipped' : test.status
  if (outcome === 'passed' && (test.flaky || failedTry)) outcome = 'flaky'
  const message = outcome === 'passed' ? '' : withoutStackTrace(test.message ?? failedTry?.message ?? '')
  return testResult(testId(file, ...suites.map(title), title(test.name) || 'unnamed test'), outcome, { file, message })
}
