import { cpSync, existsSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { chainFolderParts, isLicence } from '../../plan/index.js'
import { decodeText, listFolder, readOrEmpty, removePath } from '../../support/index.js'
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

const dependsOnEarlier = (step: MinedStep) => step.outcomeOnStart !== 'passes'

/** Adds the provenance to the draft, and copies it to the output folder. */
export function publishChain(
  range: CommitRange,
  steps: MinedStep[],
  repository: string,
  dropped: DroppedCommit[],
): MinedChain {
  const { repo, options, draftFolder } = range
  const { toolchain, versions, about, isPinned, warnings } = range.environment
  const dependence = Number((steps.filter(dependsOnEarlier).length / steps.length).toFixed(3))
  const provenance = {
    format: 1,
    repository: {
      name: repo.name,
      url: repo.url,
      start: (steps[0] as MinedStep).span.base.id,
      licence: listFolder(draftFolder).filter(isLicence),
    },
    environment: { from: about, toolchain, isPinned, versions, warnings },
    dependence,
    steps: steps.map(({ id, span, writer, addedLines, own, excluded, reversed, gaps, flags, outcomeOnStart }) => ({
      id,
      commit: span.end.id,
      date: span.end.date,
      subject: span.end.message.split('\n')[0],
      gapsAskedFor: gaps.map((gap) => gap.id),
      writer,
      mended: addedLines,
      alone: outcomeOnStart,
      failToPass: own.map((test) => test.id),
      reversed,
      excluded,
      hiddenByLoadError: span.hiddenByLoadError,
      flags,
    })),
    dropped,
  }
  writeFileSync(join(draftFolder, chainFolderParts.provenance), `${JSON.stringify(provenance, null, 2)}\n`)
  return {
    path: copyOut(draftFolder, options.out, repo.name),
    repository,
    dependence,
    steps: steps.map((step) => ({
      id: step.id,
      commit: step.span.end.id,
      request: step.request,
      failToPass: step.own.map((test) => test.id),
      writer: step.writer,
      dependsOnEarlier: dependsOnEarlier(step),
    })),
  }
}

/** Never overwrites: the same chain is left as it stands, with any edits, and another gets a new name. */
function copyOut(draft: string, out: string, name: string): string {
  const readText = (folder: string, name: string) => decodeText(readOrEmpty(join(folder, name)))
  // The manifest and the plan's settings identify a chain. The requests may have been edited.
  const readIdentity = (folder: string) =>
    readText(folder, chainFolderParts.manifest) + readText(folder, chainFolderParts.plan).split('\n---\n')[0]
  for (let number = 1; ; number++) {
    const path = join(out, `${name}-${number}`)
    if (readIdentity(path) === readIdentity(draft)) return path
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
