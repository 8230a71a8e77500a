import { existsSync, statSync } from 'node:fs'
import { digestPath, transcriptPath } from '../../engine/index.js'
import { readTail } from '../../support/index.js'
import type { ReportModel } from './report-model.js'
import type { StepTurn } from './turns.js'

/** What lies beside the journal. It may be gone, and a long transcript has lost its start. */
export interface TurnEvidence {
  /** Its text is read only if it is asked for. */
  transcript?: { readonly text: string; isCut: boolean; bytes: number }
}

/** Characters of prompts, and of transcripts, that a page has room for: in one turn, and in all. */
const room = { turn: 200_000, run: 3_000_000 }

export function roomPerTurn({ turns }: ReportModel): number {
  return Math.min(room.turn, Math.floor(room.run / Math.max(turns.length, 1)))
}

/** The evidence for each turn, by its index. */
export function readEvidence(model: ReportModel): TurnEvidence[] {
  return model.turns.map((turn) => ({ transcript: readTranscript(model, turn) }))
}

function readTranscript(model: ReportModel, { step, round }: StepTurn): TurnEvidence['transcript'] {
  const folders = [model.folder, model.within?.parent ?? []].flat()
  const path =
    round &&
    folders
      .map((folder) => transcriptPath(folder, step, round.number))
      .flatMap((raw) => [digestPath(raw), raw])
      .find(existsSync)
  if (!path) return undefined
  const [bytes, most] = [statSync(path).size, roomPerTurn(model)]
  return {
    bytes,
    isCut: bytes > most,
    get text() {
      return model.mask(readTail(path, most).text)
    },
  }
}
