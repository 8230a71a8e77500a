import { existsSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { parse } from 'jsonc-parser'
import { z } from 'zod'
import { type Agent, localFiles, movePaths } from '../agents/index.js'
import { isSecretFile } from '../store/index.js'
import {
  decodeText,
  isFile,
  readJson,
  readOrEmpty,
  realPath,
  removePath,
  writeJson,
  writeUnder,
} from '../support/index.js'
import { listIgnoredFiles } from './cited-files.js'

/** Ends every command that tieoff installs, so that it can find them again wherever it was installed from. */
export const hookSignature = ' hook stop # tieoff'

/** The files that lie in a workspace for a call, each with what was there before, in base64. */
const placedFiles = z.array(z.object({ path: z.string(), mode: z.number(), before: z.string().optional() }))
/** Outside the workspace's parent, which holds only the workspace. */
const recordOf = (workspace: string) => `${dirname(workspace)}.local-settings.json`

/**
 * An agent that has the user's personal files for the checkout at `root`. They lie in its workspace only while it is
 * called, so they are never graded or committed, and its edits to them do not last.
 */
export function withLocalSettings(agent: Agent, root: string): Agent {
  return {
    ...agent,
    async call(call) {
      const workspace = realPath(call.workspace)
      const paths = await findLocalFiles(root)
      const files = paths.map((path) => {
        const place = join(workspace, path)
        const before = realPath(place) === place && isFile(place) ? readOrEmpty(place).toString('base64') : undefined
        return { path, mode: statSync(join(root, path)).mode, before }
      })
      if (files.length > 0) writeJson(recordOf(workspace), files)
      try {
        for (const { path, mode } of files)
          writeUnder(workspace, path, readForWorkspace(root, path, call.workspace), mode)
        return await agent.call({ ...call, checkout: root })
      } finally {
        removeLocalSettings(workspace)
      }
    },
  }
}

/** Takes the user's personal files out of a workspace, also where a killed process has left them. */
export function removeLocalSettings(folder: string): void {
  const workspace = realPath(folder)
  for (const { path, mode, before } of readJson(recordOf(workspace), placedFiles) ?? []) {
    // Writing first replaces any link that the agent left on the way.
    const place = writeUnder(workspace, path, Buffer.from(before ?? '', 'base64'), mode)
    if (before === undefined) removePath(place)
  }
  removePath(recordOf(workspace))
}

/** Those that git does not ignore are in the tree already. */
async function findLocalFiles(root: string): Promise<string[]> {
  const present = localFiles.filter((path) => existsSync(join(root, path)))
  const ignored = await listIgnoredFiles(root, present)
  return ignored.filter((path) => isFile(join(root, path)) && (present.includes(path) || !isSecretFile(root, path)))
}

function readForWorkspace(root: string, path: string, workspace: string): Buffer | string {
  const content = readOrEmpty(join(root, path))
  if (!localFiles.includes(path)) return content
  const text = decodeText(content)
  if (!path.endsWith('.json')) return movePaths(text, root, workspace)
  return JSON.stringify(parse(text, [], { allowTrailingComma: true }) ?? {}, (_, value: unknown) => {
    if (typeof value === 'string') return movePaths(value, root, workspace)
    return Array.isArray(value) ? value.filter((entry) => !String(entry?.command).endsWith(hookSignature)) : value
  })
}
