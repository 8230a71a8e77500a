import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { z } from 'zod'
import { transcriptPath } from '../../engine/index.js'
import { readValidated } from '../../measures/index.js'
import { journalPath } from '../../run/index.js'
import {
  attemptFolder,
  benchmarkFile,
  benchmarkSchema,
  Journal,
  type PlannedAttempt,
  type SecretMask,
} from '../../store/index.js'
import { InputError, parentsOf, readJson, safeName } from '../../support/index.js'
import { createReportMask } from '../model/mask.js'
import { buildTrajectory, calledSteps, type TrajectorySource } from './trajectory.js'

const notes = 'Exported by tieoff.'
const earlierExport = z.object({ notes: z.literal(notes) })

/** Writes a trajectory for each step of a run, of an attempt, or of every attempt of a benchmark. */
export function exportAtif(folder: string, typedOut: string): { trajectories: string[] } {
  const out = resolve(typedOut)
  const planned = readSources(resolve(folder)).flatMap((source) =>
    calledSteps(source).map((step) => ({ source, step, path: join(out, source.id, `step-${safeName(step)}.json`) })),
  )
  if (planned.length === 0)
    throw new InputError(`No agent has been called in ${folder}, so there is nothing to export.`)
  for (const { path } of planned) ensureFree(path)
  for (const { source, step, path } of planned) {
    const trajectory = { ...buildTrajectory(source, step), notes }
    // It is masked again, since a secret that was printed in pieces or escaped is whole only now.
    const clean = (_: string, value: unknown) => (typeof value === 'string' ? wellFormed(source.mask(value)) : value)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, `${JSON.stringify(trajectory, clean, 2)}\n`)
  }
  return { trajectories: planned.map(({ path }) => path) }
}

/** Python's readers refuse half of a surrogate pair, which a clipped output may end in. */
const wellFormed = (text: string) => Buffer.from(text).toString()

function ensureFree(path: string): void {
  const file = parentsOf(path).find((parent) => existsSync(parent) && !statSync(parent).isDirectory())
  if (file) throw new InputError(`${file} is a file. Give --out a folder.`)
  if (lstatSync(path, { throwIfNoEntry: false }) && !readJson(path, earlierExport))
    throw new InputError(`${path} exists, and tieoff did not write it. Move it, or give another --out.`)
}

type MaskedSource = TrajectorySource & { mask: SecretMask }

function readSources(folder: string): MaskedSource[] {
  const readAttempts = (top: string) =>
    existsSync(benchmarkFile(top))
      ? readValidated(benchmarkFile(top), benchmarkSchema, 'Restore it.').attempts
      : undefined
  if (existsSync(journalPath(folder))) {
    const around = readAttempts(dirname(dirname(folder)))?.find(({ id }) => id === basename(folder))
    return [readSource(folder, around)]
  }
  const attempts = readAttempts(folder)
  if (!attempts)
    throw new InputError(`${folder} holds no transcripts. Give a run's id, or the folder that \`tieoff bench\` wrote.`)
  return attempts.flatMap((attempt) => {
    const own = attemptFolder(folder, attempt.id)
    return existsSync(journalPath(own)) ? readSource(own, attempt) : []
  })
}

function readSource(folder: string, attempt: PlannedAttempt | undefined): MaskedSource {
  const { events, parent } = new Journal(journalPath(folder))
  const folders = parent ? [folder, dirname(parent.path)] : [folder]
  return {
    id: basename(folder),
    events,
    mask: createReportMask(folder, events),
    model: attempt?.model ?? undefined,
    about: attempt && { chain: attempt.chain, arm: attempt.arm, attempt: attempt.attempt, scripted: attempt.scripted },
    readTranscript(step, round) {
      const path = folders.map((each) => transcriptPath(each, step, round)).find((each) => existsSync(each))
      return path && readFileSync(path, 'utf8')
    },
  }
}
