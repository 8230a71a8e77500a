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

/** Characters of diffs, and of transcripts, that a page has room for: in one turn, and in all. */
const unshown = layerMetadataFiles.map((name) => `:(exclude)${name}`)

const room = { turn: 200_000, run: 3_000_000 }

export function roomPerTurn({ turns }: ReportModel): number {
  return Math.min(room.turn, Math.floor(room.run / Math.max(turns.length, 1)))
}

/** The evidence for each turn, by its index. */
export function readEvidence(story: ReportModel): Promise<TurnEvidence[]> {
  const storeFolder = story.within ? benchmarkStoreFolder(story.within.benchmark) : storePath(story.folder)
  const store = existsSync(join(storeFolder, 'HEAD')) ? new Store(storeFolder) : undefined
  return pLimit(4).map(story.turns, async (turn) => ({
    diff: store && (await readDiff(store, turn, story.mask)),
    transcript: readTranscript(story, turn),
  }))
}

async function readDiff(store: Store, { change }: StepTurn, mask: SecretMask): Promise<string | undefined> {
  if (!change) return undefined
  if (change.from === change.to) return ''
  const args = [
    '-c',
    'core.quotePath=false',
    '-c',
    'core.bigFileThreshold=2m',
    'diff-tree',
    '-r',
    '-p',
    '--find-renames',
  ]
  const diff = await askGit([...args, '--no-ext-diff', change.from, change.to, '--', ...unshown], store.options())
  return diff && mask(diff)
}

function readTranscript(story: ReportModel, { step, round }: StepTurn): TurnEvidence['transcript'] {
  const folders = [story.folder, story.within?.parent ?? []].flat()
  const path =
    round &&
    folders
      .map((folder) => transcriptPath(folder, step, round.number))
      .flatMap((raw) => [digestPath(raw), raw])
      .find(existsSync)
  const tail = path ? readTail(path, roomPerTurn(story)) : undefined
  return tail && { ...tail, text: story.mask(tail.text) }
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
