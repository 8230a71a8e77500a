import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { decodeText, InputError, messageOf } from '../../support/index.js'
import type { SealedFile } from '../checks/sealed-folder.js'

/** The parts of a chain folder. */
export const chainFolderParts = {
  plan: 'CHAIN.md',
  manifest: 'chain.json',
  provenance: 'provenance.json',
  start: 'start',
  checks: 'checks',
  reference: 'reference',
  stored: 'stored',
} as const

const isInside = (path: string) => path.split('/').every((name) => !/^(\.{0,2}|\.git)$/i.test(name))
const path = z.string().refine(isInside, 'Give a relative path with no "..".')
const testIds = z.record(z.string(), z.array(z.string()))

const step = z.object({
  /** The last commit of the change, if it was mined. */
  commit: z.string().optional(),
  /** Who wrote the request, and a hash that shows whether a person has edited it since. */
  request: z.object({ writer: z.string(), hash: z.string() }).optional(),
  /** The step's own tests, by file. */
  tests: testIds,
  /** Other tests that are required from this step on, by the step that they belong to, or `suite`. */
  keeps: z.record(z.string(), testIds).default({}),
  /** Tests that are no longer required. */
  retired: z.array(z.string()).default([]),
  /** Files of the test surface that are gone. */
  deleted: z.array(path).default([]),
})

const manifest = z.object({
  format: z.literal(1),
  /** The same for all chains of one repository. */
  repository: z.string().min(1),
  /** Where the repository lay on the machine that mined it, so that it can be hidden from agents there. */
  minedFrom: z.string().optional(),
  /** The git id of the start tree, which shows whether it has arrived whole. */
  start: z.string().optional(),
  /** Globs for what is taken from the checks and never from the agent, besides what the runner names. */
  surface: z.array(z.string()).default([]),
  /** Whether `setup` names all that it installs, whatever the tree's manifests say. */
  isPinned: z.boolean().default(false),
  /** What a copy could lose or alter. Where this is given, every other file is a plain one. */
  files: z
    .array(z.object({ path, mode: z.enum(['100644', '100755', '120000']), storedAs: path.optional() }))
    .optional(),
  steps: z.record(z.string(), step).default({}),
})
export type ChainManifest = z.infer<typeof manifest>

/** What a chain folder says beyond its plan. Paths are relative to the folder. */
export interface ChainFolder
  extends Pick<ChainManifest, 'repository' | 'minedFrom' | 'start' | 'surface' | 'isPinned'> {
  /** Absolute. */
  root: string
  startFiles: SealedFile[]
  /** The git mode of a stored file, if the folder records modes. */
  modeOf(path: string): string | undefined
  /** The last commit of each mined step. */
  commits: Record<string, string>
  /** Who wrote each mined step's request. */
  writers?: Record<string, string>
}

/** Whether a folder holds a chain that brings its own start tree. */
export function isChainFolder(folder: string): boolean {
  const has = (name: string) => existsSync(join(folder, name))
  return (
    has(chainFolderParts.plan) &&
    [chainFolderParts.manifest, chainFolderParts.start, chainFolderParts.reference].filter(has).length >= 2
  )
}

/** Undefined for a folder that was made by hand, and has none. */
export function readChainManifest(folder: string): ChainManifest | undefined {
  const file = join(folder, chainFolderParts.manifest)
  if (!existsSync(file)) return undefined
  try {
    const data = JSON.parse(decodeText(readFileSync(file)))
    if (data?.format > 1) throw new Error(`It has format ${data.format}, which needs a newer tieoff.`)
    return manifest.parse(data)
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
    throw new InputError(`Cannot read ${file}. ${cause}\nCorrect it, or mine the chain again.`)
  }
}
