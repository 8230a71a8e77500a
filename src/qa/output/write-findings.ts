import { join, relative } from 'node:path'
import { type Findings, findingsFile, type SecretMask } from '../../store/index.js'
import { writeJson } from '../../support/index.js'
import type { QaApp } from '../app.js'
import { isConfirmed, type QaFinding } from '../confirm.js'
import type { Inspection } from '../inspect.js'
import type { Testers } from '../models/testers.js'
import { withTexts } from '../replay/format.js'
import { entryName, type OutFolder } from './folder.js'
import { playwrightTest } from './playwright-test.js'
import { criteriaFindings, findingOf, maskFinding, readable, stepsOfFinding, summaryOf } from './report.js'

interface OutputContext {
  app: QaApp
  out: OutFolder
  testers?: Testers
  mask: SecretMask
}

/** Writes a run's files. `result` is what `--json` prints, and `document` what reports show. */
export function writeFindings(inspection: Inspection, { app, out, testers, mask }: OutputContext) {
  const { outcome, explored, usage } = inspection
  const ordered = inspection.findings.toSorted((a, b) => Number(isConfirmed(b)) - Number(isConfirmed(a)))
  const entries = ordered.map((found, index) => writeFinding(found, index, { app, out, mask }))
  const criteria = inspection.criteria.map(({ text, isImplied, status, reason, by, replay }, index) => ({
    text: mask(text),
    implied: isImplied,
    status,
    reason: reason && mask(readable(reason)),
    model: by,
    replay: replay && out.writeJson(`criteria/${entryName(index, text)}.json`, replay),
  }))
  const summary = summaryOf(inspection, testers).map(mask)
  const shownCriteria = criteriaFindings(inspection.criteria).map((finding) => maskFinding(finding, mask))
  const shown = [...entries.map((entry) => entry.shown), ...shownCriteria]
  const document: Findings = { format: 1, title: `QA of ${mask(app.url)}`, outcome, summary, findings: shown }
  writeJson(join(out.root, findingsFile), document)
  const findings = entries.map((entry) => entry.finding)
  const judgedRequirements = criteria.some(({ replay }) => replay)
  const result = { outcome, findings, judgedRequirements, criteria, summary, explored, usage }
  out.writeJson('result.json', { format: 1, ...result })
  return { result, document }
}

function writeFinding(found: QaFinding, index: number, { app, out, mask }: OutputContext) {
  const { title, expected, actual, severity, doubt, where, evidence } = found
  const texts = withTexts({ title, expected, actual, where, doubt, steps: stepsOfFinding(found) }, (text) =>
    mask(readable(text)),
  )
  const folder = entryName(index, texts.title)
  const replay = found.replay && { ...found.replay, title: texts.title }
  const files = {
    replay: replay ? out.writeJson(`${folder}/replay.json`, replay) : null,
    test: replay && isConfirmed(found) ? out.write(`${folder}/replay.spec.mjs`, playwrightTest(replay, app.url)) : null,
    screenshot: evidence?.screenshot ? out.write(`${folder}/screenshot.png`, evidence.screenshot) : null,
    trace: evidence?.trace ? out.write(`${folder}/trace.zip`, evidence.trace) : null,
  }
  const picture = files.screenshot ? relative(out.root, files.screenshot) : undefined
  const shown = maskFinding(findingOf(found, picture), mask)
  if (files.replay && isConfirmed(found)) shown.facts.push({ name: 'Replay', text: files.replay })
  return { finding: { ...texts, severity, confirmed: isConfirmed(found), device: found.device, ...files }, shown }
}
