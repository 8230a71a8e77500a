import { basename, dirname, join, relative } from 'node:path'
import { isFile, isFolder, listFolder, realPath, tryOrUndefined } from '../../support/index.js'
import { contextLabels } from '../steps/request-parts.js'

/** What Kiro, spec-kit and OpenSpec write beside a tasks.md. One of these marks the folder as a specification. */
const mainDocuments = ['spec.md', 'requirements.md', 'bugfix.md', 'proposal.md', 'plan.md', 'design.md']
const otherDocuments = ['research.md', 'data-model.md', 'quickstart.md']
const documentFolders = ['specs', 'contracts']
const isDocument = /\.(md|mdx|txt|rst|adoc|pdf|png|jpe?g|svg)$/i

/** The words of a text that may be paths. A path with spaces counts where it is quoted, in a code span or a link. */
export function pathsNamedIn(text: string): string[] {
  const quoted = [...text.matchAll(/`([^`\n]{1,200})`|"([^"\n]{1,200})"|\]\(<?([^)>\n]{1,200})>?\)/g)]
  const words = text.split(/[\s`"'“”‘’<>()[\]{},;|*=]+|(?<=file):/)
  const paths = [...quoted.map((match) => match.slice(1).join('')), ...words].flatMap((word) => {
    const path = word.replace(/^@|#.*|(:\d+(-\d+)?)*[.:!?]*$/g, '')
    // An underscore at either end may be Markdown's emphasis.
    return [path, path.replace(/^_|\.?_$/g, ''), tryOrUndefined(() => decodeURI(path)) ?? path]
  })
  return [...new Set(paths)].filter((path) => path.length < 250 && /\w\/|\.\w/.test(path) && !/:\/\/|\0/.test(path))
}

/**
 * Gives the sentence that points a request to the documents that it relies on: those of its specification, and those that
 * it or the shared `context` names from the backlog's own folder, which the agent does not know.
 */
export function describeBackground(context: string, backlogPath: string, root: string): (request: string) => string {
  const [folder, top] = [realPath(isFolder(backlogPath) ? backlogPath : dirname(backlogPath)), realPath(root)]
  const fromRoot = (name: string) => relative(top, join(folder, name)) + (name.endsWith('/') ? '/' : '')
  const isBeside = (name: string) =>
    folder !== top && isDocument.test(name) && join(name) !== basename(backlogPath) && isFile(join(folder, name))
  const citedIn = (text: string) => pathsNamedIn(text).filter(isBeside)
  const shared = [...(basename(backlogPath) === 'tasks.md' ? listSpecification(folder, top) : []), ...citedIn(context)]
  return (request) => {
    const paths = [...new Set([...shared, ...citedIn(request)].map(fromRoot))].filter((path) => !path.startsWith('../'))
    return paths.length > 0 ? `\n\n${contextLabels.background}${paths.join(', ')}.` : ''
  }
}

function listSpecification(folder: string, root: string): string[] {
  const names = listFolder(folder)
  const main = mainDocuments.filter((name) => names.includes(name))
  if (main.length === 0) return []
  // Only in a feature's own folder is everything about that feature.
  const isOwnFolder = /(^|\/)(specs|changes)\/[^/]/.test(relative(root, folder))
  const others = names.filter((name) => {
    if (isFolder(join(folder, name))) return isOwnFolder ? !name.startsWith('.') : documentFolders.includes(name)
    return name !== 'tasks.md' && (isOwnFolder ? isDocument.test(name) : otherDocuments.includes(name))
  })
  return [...main, ...others.sort().map((name) => (isFolder(join(folder, name)) ? `${name}/` : name))]
}
