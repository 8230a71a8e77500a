import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { hashSealedFiles } from '../../engine/index.js'
import { type Plan, PlanTableEditor, parsePlan } from '../../plan/index.js'
import { reopenProject } from '../../project/index.js'
import { openJournal } from '../../run/index.js'
import { tryLock } from '../../store/index.js'
import { CannotRunError, decodeText, hashOf, InputError, plainText, replaceFile } from '../../support/index.js'
import { buildReportModel, type ReportModel } from '../model/report-model.js'
import { resultRows } from '../model/result-rows.js'
import { readCurrentChecks } from './current-checks.js'
import { ResultWriter } from './result-writer.js'

const detail = { failures: 3, message: 120 }
const outdated = [{ earlier: '', result: ['Changed since the run'] }]

/** Writes a run's record into its plan, and says whether that changed the file. */
export async function updatePlan(folder: string): Promise<{ path: string; isChanged: boolean }> {
  const lock = tryLock(folder)
  try {
    const journal = openJournal(folder)
    const model = buildReportModel(folder, journal.events, !lock)
    const { launch, started, sequence } = model.state
    if (started.detected)
      throw new InputError(`${started.plan} is a backlog, with no table to write in. Use --format md instead.`)
    const isWatched = launch.isolation !== 'enforced'
    if (isWatched && !lock)
      throw new CannotRunError(
        'This run is watching its plan for changes, and one now would void it. Wait until it ends.',
      )
    const project = await reopenProject(model.state)
    const { path } = project.plan
    const wasIntact = isWatched && hashSealedFiles(project) === launch.sealedKey
    const { changed } = await readCurrentChecks(model, project)
    const before = readFileSync(path)
    const after = withRecord(before, model, path, changed)
    if (after.equals(before)) return { path, isChanged: false }
    replaceFile(path, after)
    // Only this change is vouched for. One that someone else made before it still counts as theirs.
    if (wasIntact) journal.append({ type: 'resealed', sealedKey: hashSealedFiles(project) }, sequence)
    return { path, isChanged: true }
  } finally {
    lock?.release()
  }
}

/** The plan's bytes with the record cells and repair rows filled in. `changed` lists the steps that have other checks now. */
export function withRecord(bytes: Buffer, model: ReportModel, path: string, changed: string[]): Buffer {
  const read = (from: Buffer) => parsePlan(plainText(decodeText(from)), path, model.state.started.root)
  const plan = read(bytes)
  const writer = new ResultWriter(new PlanTableEditor(bytes))
  for (const step of model.steps) {
    // What was recorded of one request or check must not be put, or left, beside another.
    const now = plan.chain.steps.find(({ id }) => id === step.id)
    const isSame = now && hashOf(now.request) === model.state.launch.outline.steps[step.index]?.keys.request
    if (now) writer.write(step.id, isSame && !changed.includes(step.id) ? resultRows(step, model, detail) : outdated)
  }
  const updated = writer.finish()
  if (!isDeepStrictEqual(meaningOf(read(updated)), meaningOf(plan)))
    throw new InputError(
      `${path} would read differently with the results in it, so it is unchanged. Mend what \`tieoff validate --static\` warns of, or use --format md.`,
    )
  return updated
}

function meaningOf({ chain, problems }: Plan) {
  const errors = problems.filter(({ severity }) => severity === 'error').length
  return { ...chain, steps: chain.steps.map((step) => ({ ...step, line: 0 })), errors }
}
