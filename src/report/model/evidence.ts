import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { digestPath, transcriptPath } from '../../engine/index.js'
import { layerMetadataFiles } from '../../environment/index.js'
import { storePath } from '../../run/index.js'
import { askGit, benchmarkStoreFolder, type SecretMask, Store } from '../../store/index.js'
import type { ReportModel } from './report-model.js'
import type { StepTurn } from './turns.js'

/** What lies beside the journal. Either may be gone, and a long transcript has lost its start. */
export interface TurnEvidence {
  diff?: string
  transcript?: { text: string; isCut: boolean }
}

const unshown = layerMetadataFiles.map((name) => `:(exclude)${name}`)

/** Characters of diffs, and of transcripts, that a page has room for: in one turn, and in all. */
const room = { turn: 200_000, run: 3_000_000 }

export function roomPerTurn({ turns }: ReportModel): number {
  return Math.min(room.turn, Math.floor(room.run / Math.max(turns.length, 1)))
}

/** The evidence for each turn, by its index. */
export function readEvidence(model: ReportModel): Promise<TurnEvidence[]> {
  const storeFolder = model.within ? benchmarkStoreFolder(model.within.benchmark) : storePath(model.folder)
  const store = existsSync(join(storeFolder, 'HEAD')) ? new Store(storeFolder) : undefined
  return pLimit(4).map(model.turns, async (turn) => ({
    diff: store && (await readDiff(store, turn, model.mask)),
    transcript: readTranscript(model, turn),
  }))
}

async function readDiff(store: Store, { change }: StepTurn, mask: SecretMask): Promise<string | undefined> {
  if (!change) return undefined
  if (change.from === change.to) return ''
  const config = ['-c', 'core.quotePath=false', '-c', 'core.bigFileThreshold=2m']
  const args = [...config, 'diff-tree', '-r', '-p', '--find-renames']
  const diff = await askGit([...args, '--no-ext-diff', change.from, change.to, '--', ...unshown], store.options())
  return diff && mask(diff)
}

function readTranscript(model: ReportModel, { step, round }: StepTurn): TurnEvidence['transcript'] {
  const folders = [model.folder, model.within?.parent ?? []].flat()
  const path =
    round &&
    folders
      .map((folder) => transcriptPath(folder, step, round.number))
      .flatMap((raw) => [digestPath(raw), raw])
      .find(existsSync)
  const tail = path ? readTail(path, roomPerTurn(model)) : undefined
  return tail && { ...tail, text: model.mask(tail.text) }
}

function readTail(path: string, most: number): TurnEvidence['transcript'] {
  const file = openSync(path, 'r')
  try {
    const { size } = fstatSync(file)
    const bytes = Buffer.alloc(Math.min(size, most))
    readSync(file, bytes, 0, bytes.length, size - bytes.length)
    return { text: bytes.toString(), isCut: size > most }
  } finally {
    closeSync(file)
  }
}
