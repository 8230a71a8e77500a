import { readFileSync, statSync } from 'node:fs'
import { extname, resolve } from 'node:path'
import { type Audit, auditFindings, auditTests } from '../../../audit/index.js'
import type { Progress } from '../../../engine/index.js'
import { findingsHtml, findingsMarkdown, findingsText, plainStyle, styleFor } from '../../../report/index.js'
import { InputError } from '../../../support/index.js'
import { exitCodes, type OutputOptions } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'
import { saveReport } from '../../terminal/report-file.js'

type Format = 'text' | 'md' | 'html' | 'json'

interface Options extends OutputOptions {
  base: string
  format?: Format
  out?: string
  timeout?: number
  jobs?: number
  failUnder?: number
  plan?: string
  cache: boolean
}

const endings: Record<string, Format> = { '.md': 'md', '.html': 'html', '.htm': 'html', '.json': 'json' }

const isReport =
  /^(# Test audit\n\n\*\*|Test audit: )|^<!doctype html>[\s\S]{0,600}<title>Test audit|^\{\s*"format": 1,\s*"base"/i

export async function audit(options: Options): Promise<number> {
  const { base, plan, jobs, cache, timeout: timeoutMs, failUnder } = options
  const out = options.out === undefined ? undefined : resolveOutPath(options.out)
  const result = await withQuietProgress(({ signal }, view) => {
    const onProgress = (progress: Progress) => {
      if (progress.type === 'doing') view.show('Audit', progress.activity)
    }
    return auditTests({ base, plan, jobs, cache, timeoutMs, signal, onProgress })
  })
  const shortfall = describeShortfall(result, failUnder)
  const found = auditFindings(result, base)
  const findings = shortfall ? { ...found, summary: [...found.summary, shortfall], outcome: 'failed' as const } : found
  const render = {
    text: () => `${findingsText(findings, out ? plainStyle : styleFor(process.stdout))}\n`,
    md: () => findingsMarkdown(findings),
    html: () => findingsHtml(findings, process.cwd()),
    json: () => `${JSON.stringify({ format: 1, ...result }, null, 2)}\n`,
  }
  const format = options.format ?? endings[extname(out ?? '').toLowerCase()] ?? 'text'
  if (out) saveReport(out, await render[format]())
  if (options.json || !out) process.stdout.write(await render[options.json ? 'json' : format]())
  if (shortfall && (out || options.json || format === 'json')) process.stderr.write(`${shortfall}\n`)
  return shortfall ? exitCodes.failed : exitCodes.passed
}

/** A test that could not be judged is not known to be useful, so it counts against the share. */
function describeShortfall({ tests }: Audit, least = 0): string | undefined {
  const useful = tests.filter(({ label }) => label === 'useful').length
  if (useful * 100 >= least * tests.length) return undefined
  return `${Math.floor((useful * 100) / tests.length)}% of the tests are useful, which is under ${least}%.`
}

/** Only an earlier audit's report may be replaced. */
function resolveOutPath(typed: string): string {
  const path = resolve(typed)
  const stats = statSync(path, { throwIfNoEntry: false })
  if (stats?.isDirectory()) throw new InputError(`${path} is a folder. Give --out a file's name.`)
  if (stats?.isFile() && stats.size > 0 && !isReport.test(readFileSync(path, 'utf8')))
    throw new InputError(`${path} is not an audit's report, and will not be replaced. Give --out another file.`)
  return path
}
