import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { z } from 'zod'
import { journalIn } from '../../engine/runs.js'
import { transcriptPath } from '../../engine/transcript.js'
import { readStored } from '../../measures/stored.js'
import { attemptIn, benchmark, benchmarkIn, type PlannedAttempt } from '../../store/benchmark.js'
import { Journal } from '../../store/journal.js'
import type { Mask } from '../../store/secrets.js'
import { InputError } from '../../support/errors.js'
import { nameFor } from '../../support/hash.js'
import { readJson } from '../../support/json.js'
import { parentsOf } from '../../support/paths.js'
import { reportMask } from '../mask.js'
import { calledSteps, type Source, trajectoryOf } from './trajectory.js'

const notes = 'Exported by tieoff.'
const earlierExport = z.object({ notes: z.literal(notes) })

/** Writes a trajectory for each step of a run, of an attempt, or of every attempt of a benchmark. */
export function exportAtif(folder: string, typedOut: string): { trajectories: string[] } {
  const out = resolve(typedOut)
  const planned = sourcesIn(resolve(folder)).flatMap((source) =>
    calledSteps(source).map((step) => ({ source, step, path: join(out, source.id, `step-${nameFor(step)}.json`) })),
  )
  if (planned.length === 0)
    throw new InputError(`No agent has been called in ${folder}, so there is nothing to export.`)
  for (const { path } of planned) ensureFree(path)
  for (const { source, step, path } of planned) {
    const trajectory = { ...trajectoryOf(source, step), notes }
    // Again, since a secret that was printed in pieces or escaped is whole only now.
    const text = JSON.stringify(
      trajectory,
      (_, value) => (typeof value === 'string' ? wellFormed(source.mask(value)) : value),
      2,
    )
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, `${text}\n`)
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

type MaskedSource = Source & { mask: Mask }

function sourcesIn(folder: string): MaskedSource[] {
  const attemptsOf = (top: string) =>
    existsSync(benchmarkIn(top)) ? readStored(benchmarkIn(top), benchmark, 'Restore it.').attempts : undefined
  if (existsSync(journalIn(folder))) {
    const around = attemptsOf(dirname(dirname(folder)))?.find(({ id }) => id === basename(folder))
    return [sourceIn(folder, around)]
  }
  const attempts = attemptsOf(folder)
  if (!attempts)
    throw new InputError(`${folder} holds no transcripts. Give a run's id, or the folder that \`tieoff bench\` wrote.`)
  return attempts.flatMap((attempt) => {
    const own = attemptIn(folder, attempt.id)
    return existsSync(journalIn(own)) ? sourceIn(own, attempt) : []
  })
}

function sourceIn(folder: string, attempt: PlannedAttempt | undefined): MaskedSource {
  const { events, parent } = new Journal(journalIn(folder))
  const folders = parent ? [folder, dirname(parent.path)] : [folder]
  return {
    id: basename(folder),
    events,
    mask: reportMask(folder, events),
    model: attempt?.model ?? undefined,
    about: attempt && { chain: attempt.chain, arm: attempt.arm, attempt: attempt.attempt, scripted: attempt.scripted },
    transcriptOf(step, round) {
      const path = folders.map((each) => transcriptPath(each, step, round)).find((each) => existsSync(each))
      return path && readFileSync(path, 'utf8')
    },
  }
}
