import { posix } from 'node:path'
import { quote } from 'shell-quote'
import { InputError } from '../support/index.js'
import { isUnder, joinPath } from './files/paths.js'
import { projectSubfolder, readMatchingFiles } from './files/read.js'
import { runners as allRunners } from './registry.js'
import type { CommandDetector, FolderCommands, ProjectFiles } from './runner.js'
import { findSuites } from './suites/find-suites.js'

/** A plan's settings, as its front matter spells them. */
export interface DetectedSettings {
  setup: string[]
  build: string[]
  suite: { dir: string }[]
  always: string[]
  copy: string[]
}

const detectors = new Set(allRunners.flatMap(({ detector }) => detector ?? []))
const notAPackage =
  /(^|\/)([._][^/]*|node_modules|vendor|third_party|(example|sample|fixture|template|doc|test|benchmark|demo|playground)s?|testdata|e2e|website)\//
const localSettings = /(^|\/)(\.env(\.(local|test|development|dev))*|local_settings\.py)$/

/** Guesses a project's settings from its files, and runs nothing. `runners` names the suites that they lead to. */
export async function detectSettings(
  project: ProjectFiles,
  ignored: string[],
  isInstalled: (program: string) => boolean,
): Promise<{ settings: DetectedSettings; runners: string[] }> {
  const ciTexts = await readMatchingFiles(project, /^(\.github\/workflows\/[^/]+|\.gitlab-ci\.yml|Makefile)$/)
  const ci = ciTexts.flatMap((text) => text.split('\n')).map((line) => line.replace(/^[\s@-]+|\s*#.*|\s+$/g, ''))
  const topRunners = await findRunnerNames(project, '')
  const suites = new Map(topRunners.length > 0 ? [['', topRunners]] : [])
  const found: FolderCommands[] = []
  for (const detector of detectors) {
    const dirs = foldersOf(project, detector)
    const tested: string[] = []
    for (const dir of dirs) {
      const folder = projectSubfolder(project, dir)
      const isAlone = detector.standsAlone(folder) || !dirs.some((outer) => outer !== dir && isUnder(outer, dir))
      // A project's own test command is taken to run the packages inside it.
      if (!isAlone && tested.some((outer) => isUnder(outer, dir))) continue
      const runners = dir === '' ? topRunners : await findRunnerNames(project, dir)
      const commands = await detector.commands(folder, { runners, ci: dir === '' ? ci : [], isInstalled })
      if (runners.length > 0) {
        suites.set(dir, runners)
        tested.push(dir)
      }
      const isUsed = dir === '' || runners.length > 0 || dirs.some((inner) => inner !== dir && isUnder(dir, inner))
      if (isUsed && isAlone) found.push(inFolder(dir, commands))
    }
  }
  const dirs = [...suites.keys()]
  return {
    settings: {
      setup: found.flatMap(({ setup }) => setup ?? []),
      build: found.flatMap(({ build }) => build ?? []),
      suite: dirs.some(Boolean) ? dirs.map((dir) => ({ dir: dir || '.' })) : [],
      always: found.flatMap(({ always }) => always),
      copy: ignored.filter((path) => localSettings.test(path)),
    },
    runners: [...suites].flatMap(([dir, names]) => names.map((name) => (dir ? `${name} in ${dir}` : name))),
  }
}

/** The outermost first. */
function foldersOf({ files }: ProjectFiles, { manifests }: CommandDetector): string[] {
  const found = files.filter((file) => manifests.includes(posix.basename(file)) && !notAPackage.test(file))
  return [...new Set(found.map((file) => joinPath(posix.dirname(file))))].sort()
}

async function findRunnerNames(project: ProjectFiles, dir: string): Promise<string[]> {
  try {
    return [...new Set((await findSuites(project, [{ dir }], [])).map(({ name }) => name))]
  } catch (error) {
    if (error instanceof InputError) return []
    throw error
  }
}

function inFolder(dir: string, { setup, build, always }: FolderCommands): FolderCommands {
  const moved = (command: string) => (dir === '' ? command : `(cd ${quote([dir])} && ${command})`)
  return { setup: setup && moved(setup), build: build && moved(build), always: always.map(moved) }
}
