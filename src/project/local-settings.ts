import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { type Agent, localFiles, movePaths } from '../agents/index.js'
import { isSecretFile } from '../store/index.js'
import { decodeText, isFile, readOrEmpty, realPath, removePath, writeUnder } from '../support/index.js'
import { listIgnoredFiles } from './cited-files.js'

/** Ends every command that tieoff installs, so that it can find them again wherever it was installed from. */
export const hookSignature = ' hook stop # tieoff'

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
      const before = paths.map((path) => {
        const place = join(workspace, path)
        const isCopied = realPath(place) === place && isFile(place)
        return { path, mode: statSync(join(root, path)).mode, copy: isCopied ? readOrEmpty(place) : undefined }
      })
      try {
        for (const { path, mode } of before)
          writeUnder(workspace, path, readForWorkspace(root, path, call.workspace), mode)
        return await agent.call({ ...call, checkout: root })
      } finally {
        for (const { path, mode, copy } of before) {
          // Writing first replaces any link that the agent left on the way.
          const place = writeUnder(workspace, path, copy ?? '', mode)
          if (!copy) removePath(place)
        }
      }
    },
  }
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
