import { dirname } from 'node:path'
import { isFolder, isWithin, parentsOf } from '../support/index.js'
import { homeFolder } from './home/home-paths.js'

const refusal = /\bEROFS\b|read-only file system/i
const quotedPath = /['"`‘](\/[^'"`’\n]+)['"`’]/
const barePath = /(?<![\w./:-])\/[^\s:;,'"`()]+/g

/** Tells a person what to do about a write that the sandbox refused, if a command's output shows one. */
export function explainReadOnly(output: string, writer: 'setup' | 'agent' | 'check'): string | undefined {
  const lines = output.split('\n')
  const at = lines.findIndex((line) => refusal.test(line))
  if (at === -1) return undefined
  // A program names itself first, and some name the path a line or two before the cause.
  const nearest = lines.slice(Math.max(0, at - 2), at + 1).reverse()
  const [path] = nearest.flatMap(
    (line) =>
      quotedPath.exec(line)?.[1] ??
      line
        .replace(/^\S+: /, '')
        .match(barePath)
        ?.at(-1) ??
      [],
  )
  const cause = `The sandbox is the likely cause: it keeps ${path ? shorten(path) : 'that place'} read-only.`
  if (writer === 'check')
    return `${cause} Checks write only to their tree, /tmp and the home folder's caches, even with "allow". Point the tool at one of those with "env", or have "setup" write it.`
  const entry = path ? shorten(narrowestPlace(path)) : 'the folder'
  return `${cause} To let ${writer === 'setup' ? 'setup' : 'the agent'} write there, add "allow: [${entry}]" to the plan.`
}

/** Only what exists can be allowed, but the whole home folder or disk is never suggested. */
function narrowestPlace(path: string): string {
  const folder = [...parentsOf(path), path].findLast(isFolder) ?? dirname(path)
  return isWithin(homeFolder(), folder) ? path : folder
}

function shorten(path: string): string {
  const home = homeFolder()
  return path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path
}
