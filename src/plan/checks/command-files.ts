import { isOutside, pathMatcher } from '../files.js'
import { didYouMean, nearestName } from '../nearest.js'
import type { CheckLookup } from './check-kind.js'
import type { SealedFile } from './sealed-folder.js'

/** The sealed files that a command needs at their own paths, because it spells out the checks folder. */
export function findCommandFiles(command: string, { folder, stepFolderFiles, report }: CheckLookup): SealedFile[] {
  const name = folder.path.replace(/[^\w/]/g, '\\$&')
  const mention = new RegExp(
    `(?<=^|[\\s"'=<>(:;&|]|(?:\\.|PWD|[})"])/)${name}(?![\\w.-])(?:/[^\\s"'\`;:&|<>()]*)?`,
    'g',
  )
  const mentions = [...command.matchAll(mention)].map(([path]) => path.replace(/\/+$/, ''))
  if (mentions.length === 0) return []
  if (isOutside(folder.path)) {
    report.error(
      `The command \`${command}\` names ${folder.path}, which the graded tree cannot reach. Name a file by its path inside the step's folder.`,
    )
    return []
  }
  const stepFiles = new Set([...folder.byStep.values()].flat().map(({ from }) => from))
  const quoted = folder.files.filter((file) => /[\s()]/.test(file) && command.replaceAll('\\', '').includes(file))
  const named = mentions.flatMap((path) => {
    // The folder as a whole must not bring in the checks of other steps.
    if (path === folder.path) return folder.files.filter((file) => !stepFiles.has(file))
    const files = folder.files.filter(pathMatcher(path))
    if (files.length === 0 && !path.includes('$') && !quoted.some((file) => file.startsWith(path.replace(/\\$/, '')))) {
      const withExtension = folder.files.filter((file) => file.startsWith(`${path}.`))
      if (withExtension.length > 0) return withExtension
      const hint = didYouMean(nearestName(path, folder.files, 3))
      report.error(
        `The command names ${path}, which does not exist. Write it before the run, or correct the path.${hint}`,
      )
    }
    return files
  })
  return [...stepFolderFiles.map(({ from }) => from), ...named, ...quoted].map((path) => ({ from: path, to: path }))
}
