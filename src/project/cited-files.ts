import { lstatSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { type OpenBacklog, pathsNamedIn } from '../plan/index.js'
import { git, hasSecretName, isToolFolder, listIgnoredPaths, readSecrets, splitNul } from '../store/index.js'
import { isWithin, parentsOf, realPath, tryOrUndefined } from '../support/index.js'

/** A stale copy of what a build or a run writes could make a step pass. */
const output =
  /(^|\/)(\.git|\.tieoff|node_modules|vendor|\.?venv|dist|build|out|target|coverage|generated|logs?|\.(next|nuxt|cache))(\/|$)|\.(log|lock|pyc|class|o|so)$/
/** These may hold a password or customers' data in a form that no pattern finds. */
const privateData =
  /(^|[/._-])(config|settings|local|prod(uction)?|dump|backup)s?[/._-]|\.(db|sqlite3?|dump|bak|zip|t?gz|har)$/i
const document = /\.(md|mdx|rst|adoc|pdf|png|jpe?g|gif|webp|svg)$/i
const inSpecification = /(^|\/)(\.kiro|openspec|specs)\//
const [largestFile, mostOfFolder] = [10_000_000, 100]

interface CitedFiles {
  /** Ignored files that the agent should have. */
  copy: string[]
  /** Ignored files that it does not get, since they may hold a secret. */
  withheld: string[]
}

/** The files that a backlog names and that git ignores. `dir` is the package that the work is in. */
export async function findCitedFiles(
  root: string,
  dir: string,
  backlog: OpenBacklog,
  path: string,
): Promise<CitedFiles> {
  const texts = [...backlog.context, ...backlog.steps.map(({ request }) => request)]
  const bases = new Set([root, join(root, dir), realPath(dirname(path)), realPath(path)])
  const places = pathsNamedIn(texts.join('\n')).flatMap((name) => [...bases].map((base) => resolve(base, name)))
  // A link may lead out of the repository, or to a secret of another name.
  const named = [...new Set(places)]
    .filter((place) => place !== root && isWithin(place, root) && statsOf(place) && realPath(place) === place)
    .map((place) => relative(root, place))
    .filter((each) => !output.test(each) && ![...parentsOf(each), each].some((part) => isToolFolder(join(root, part))))
  const isWanted = (file: string) => {
    const stats = statsOf(join(root, file))
    const isBacklog = isWithin(join(root, file), realPath(path))
    return (
      stats?.isFile() && stats.size <= largestFile && !isBacklog && !output.test(file) && !/(^|\/)CHAIN\.md$/.test(file)
    )
  }
  const ignored = (await listIgnoredFiles(root, named)).filter(isWanted)
  const ignoredWhole = ignored.length > 0 ? await listIgnoredPaths(root) : []
  const cited = named.flatMap((each) => {
    if (ignored.includes(each)) return each
    // A ticket that names `src/` or `docs/` cites none of the private files in them.
    const isIgnoredWhole = ignoredWhole.some((folder) => isWithin(each, folder))
    const inside = ignored.filter((file) => isWithin(file, each) && (document.test(file) || inSpecification.test(file)))
    return isIgnoredWhole && inside.length <= mostOfFolder ? inside : []
  })
  const files = [...new Set(cited)].sort()
  const mayBeSecret = (file: string) =>
    hasSecretName(file) ||
    readSecrets(join(root, file)).length > 0 ||
    (privateData.test(file) && !document.test(file) && !inSpecification.test(file))
  const withheld = files.filter(mayBeSecret)
  return { copy: files.filter((file) => !withheld.includes(file)), withheld }
}

const statsOf = (path: string) => tryOrUndefined(() => lstatSync(path, { throwIfNoEntry: false }))

/** Each ignored file at or below these paths. */
export async function listIgnoredFiles(root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return []
  const args = ['--literal-pathspecs', 'ls-files', '-z', '--others', '--ignored', '--exclude-standard']
  return splitNul(await git([...args, '--', ...paths], { cwd: root }))
}
