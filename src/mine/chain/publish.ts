import { cpSync, existsSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { chainFolderParts, isLicence } from '../../plan/index.js'
import { decodeText, listFolder, removePath } from '../../support/index.js'
import type { DroppedCommit } from '../drop-log.js'
import type { CommitRange } from '../steps/commit-range.js'
import type { MinedStep } from './build-steps.js'

export interface MinedChain {
  path: string
  repository: string
  /** The share of steps whose tests fail when their change is made on the start tree, without the steps before. */
  dependence: number
  steps: {
    id: string
    commit: string
    request: string
    failToPass: string[]
    writer: string
    dependsOnEarlier: boolean
  }[]
}

/** Adds the provenance to the draft, and copies it to the output folder. */
export function publishChain(
  range: CommitRange,
  steps: MinedStep[],
  repository: string,
  dropped: DroppedCommit[],
): MinedChain {
  const { context, toolchain, versions, about, isPinned, warnings } = range
  const dependence = Number((steps.filter(({ alone }) => alone !== 'passes').length / steps.length).toFixed(3))
  const provenance = {
    format: 1,
    repository: {
      name: context.repo.name,
      url: context.repo.url,
      start: (steps[0] as MinedStep).span.base.id,
      licence: listFolder(context.draft).filter(isLicence),
    },
    environment: { from: about, toolchain, isPinned, versions, warnings },
    dependence,
    steps: steps.map(({ id, span, writer, mended, own, excluded, reversed, gaps, flags, alone }) => ({
      id,
      commit: span.end.id,
      date: span.end.date,
      subject: span.end.message.split('\n')[0],
      gapsAskedFor: gaps.map((gap) => gap.id),
      writer,
      mended,
      alone,
      failToPass: own.map((test) => test.id),
      reversed,
      excluded,
      hiddenByLoadError: span.hidden,
      flags,
    })),
    dropped,
  }
  writeFileSync(join(context.draft, chainFolderParts.provenance), `${JSON.stringify(provenance, null, 2)}\n`)
  return {
    path: copyOut(context.draft, context.options.out, context.repo.name),
    repository,
    dependence,
    steps: steps.map(({ id, span, request, own, writer, alone }) => ({
      id,
      commit: span.end.id,
      request,
      failToPass: own.map((test) => test.id),
      writer,
      dependsOnEarlier: alone !== 'passes',
    })),
  }
}

/** Never overwrites: the same chain is left as it stands, with any edits, and another gets a new name. */
function copyOut(draft: string, out: string, name: string): string {
  const textOf = (path: string) => (existsSync(path) ? decodeText(readFileSync(path)) : '')
  const recordOf = (folder: string) =>
    textOf(join(folder, chainFolderParts.manifest)) + textOf(join(folder, chainFolderParts.plan)).split('\n---\n')[0]
  for (let number = 1; ; number++) {
    const path = join(out, `${name}-${number}`)
    if (recordOf(path) === recordOf(draft)) return path
    if (existsSync(path)) continue
    const temporary = mkdtempSync(join(out, '.copying-'))
    try {
      cpSync(draft, join(temporary, 'chain'), { recursive: true })
      renameSync(join(temporary, 'chain'), path)
      return path
    } finally {
      removePath(temporary)
    }
  }
}
