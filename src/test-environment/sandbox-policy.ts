import { existsSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { listAgentSettingsFiles } from '../agents/index.js'
import { expandVariables, findVirtualenv } from '../environment/index.js'
import { checkCommandsOf } from '../grading/index.js'
import { type ChainFolder, isChainFolder } from '../plan/index.js'
import type { Project } from '../project/index.js'
import {
  findMentionedTemporaryPaths,
  findPathsForAgent,
  findPathsNamedBy,
  findToolsOutsideHome,
  homeFolder,
  type SandboxPolicy,
  searchPath,
} from '../sandbox/index.js'
import { askGit, findRepositoryFolders, stateFolder } from '../store/index.js'
import { isWithin, listFolder, realPath, shellWords } from '../support/index.js'

/** A virtualenv in the checkout: the active one, or with no `setup`, one at the top. */
export function findLentVirtualenv({ root, plan }: Project): string | undefined {
  const isEnvironment = (folder: string) => ['pyvenv.cfg', 'conda-meta'].some((name) => existsSync(join(folder, name)))
  const active = searchPath()
    .map((entry) => realPath(dirname(entry)))
    .find((folder) => isWithin(folder, root) && isEnvironment(folder))
  return active ?? (plan.chain.settings.setup ? undefined : findVirtualenv(root))
}

/** What is hidden from every command of a run, and what must stay in sight. `links` are the start tree's link targets. */
export async function createSandboxPolicy(
  project: Project,
  links: string[],
  agentCommand = '',
): Promise<SandboxPolicy> {
  const { root, plan } = project
  const { settings } = plan.chain
  const sealed = [plan.path, settings.checks, ...plan.sealed].map((path) => realPath(resolve(root, path)))
  const around = plan.folder ? await placesOfFolder(plan.folder) : await findRepositoryFolders(root)
  const places = around.filter((place) => place === root || !isWithin(homeFolder(), place))
  const secret = [...new Set([...places, stateFolder(), ...sealed])]
  const hidden = secret.filter((path) => !secret.some((other) => other !== path && isWithin(path, other)))
  const isInSight = (path: string) => !hidden.some((folder) => isWithin(path, folder))

  const suites = Array.isArray(settings.suite) ? settings.suite.map(({ command }) => command ?? '') : []
  const judging = [...suites, ...settings.always, ...checkCommandsOf(plan.chain), ...links]
  const preparing = [settings.setup ?? '', settings.build ?? '', ...Object.values(settings.env)]
  const judges = findMentionedTemporaryPaths(judging)
  const script = findStartedScript(agentCommand)
  const isLent =
    script && places.some((place) => isWithin(script, place)) && !sealed.some((path) => isWithin(script, path))
  return {
    hidden,
    tools: [
      ...[...findToolsOutsideHome(), ...judges].filter(isInSight),
      findLentVirtualenv(project) ?? [],
      isLent ? script : [],
    ].flat(),
    mentioned: findMentionedTemporaryPaths(preparing).filter(isInSight),
    planNeeds: findPathsNamedBy([
      ...judging,
      ...preparing.map((text) => expandVariables(text, process.env)),
      JSON.stringify(settings.services),
    ]),
    agentNeeds: findPathsForAgent(agentCommand, listAgentSettingsFiles()),
    allow: settings.allow,
  }
}

/** Where a chain's answers lie: in its folder, the history around it, the chains beside it, and what it was mined from. */
async function placesOfFolder({ root, minedFrom }: ChainFolder): Promise<string[]> {
  const history = await askGit(['rev-parse', '--git-common-dir'], { cwd: root })
  const beside = listFolder(dirname(root)).map((name) => join(dirname(root), name))
  const source = minedFrom && existsSync(minedFrom) ? await findRepositoryFolders(minedFrom).catch(() => []) : []
  return [root, ...(history ? [resolve(root, history)] : []), ...beside.filter(isChainFolder), ...source].map(realPath)
}

/** The script that a command starts, where it is given by its full path. It may well lie in the checkout. */
export function findStartedScript(command: string): string | undefined {
  const [first, second] = shellWords(command).filter((word) => !/^\w+=/.test(word))
  const script = /(^|\/)((ba|z)?sh|node|python[\d.]*|ruby|perl)$/.test(first ?? '') ? second : first
  const isFile = script?.startsWith('/') && existsSync(script) && statSync(script).isFile()
  return script && isFile ? realPath(script) : undefined
}
