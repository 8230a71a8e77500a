import { posix } from 'node:path'
import {
  escapeGlob,
  findLocalImports,
  isJavaScriptFile,
  isJavaScriptTestFile,
  type ProjectFiles,
  someFileMatches,
} from '../../runners/index.js'
import { escapeRegExp } from '../../support/index.js'

/** Code that is no part of the product, such as the script that collects the data. */
const tooling = /^(scripts?|tools|bench\w*)\/|\.bench\.\w+$/

/**
 * Globs for the data that JavaScript tests import and the product never mentions, wherever it lies. Taken for source,
 * it would be asked of the agent, who cannot know what it holds.
 */
export async function findImportedData(project: ProjectFiles): Promise<string[]> {
  const imported = await Promise.all(
    project.files.filter(isJavaScriptTestFile).map((file) => findLocalImports(project, file)),
  )
  const isManifest = (file: string) => posix.basename(file) === 'package.json'
  const isProduct = (file: string) =>
    isManifest(file) || (isJavaScriptFile(file) && !isJavaScriptTestFile(file) && !tooling.test(file))
  const globs: string[] = []
  for (const file of new Set(imported.flat().filter((each) => each.endsWith('.json') && !isManifest(each)))) {
    const mention = new RegExp(`\\b${escapeRegExp(posix.basename(file, '.json'))}\\b`)
    // The product may put a file's name together, so the path must speak for it too.
    const isApart = tooling.test(file) || /(^|[^a-z])(test|case|vector|fixture|expected|sample)s?[^a-z]/i.test(file)
    if (isApart && !(await someFileMatches(project, isProduct, mention))) globs.push(escapeGlob(file))
  }
  return globs
}
