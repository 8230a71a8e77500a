import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { listAgentLoginFiles, listAgentSettingsFiles } from '../agents/index.js'
import { expandVariables, findVirtualenv } from '../environment/index.js'
import { isChainFolder } from '../plan/index.js'
import {
  findAllowedSockets,
  findMentionedTemporaryPaths,
  findPathsForAgent,
  findPathsNamedBy,
  findProgram,
  findToolsOutsideHome,
  homeFolder,
  listEditableModules,
  readEditableInstalls,
  type SandboxPolicy,
  searchPath,
  temporaryFolders,
} from '../sandbox/index.js'
import { askGit, findRepositoryFolders, isLink, stateFolder } from '../store/index.js'
import { isFile, isWithin, listFolder, outermost, realPath, shellWords } from '../support/index.js'
import type { FullSource } from './source.js'
import { readStoredText } from './stored-tree.js'

const mostLinks = 200

/** A virtualenv in the checkout: the active one, or with no `setup`, one at the top. */
export function findLentVirtualenv(root: string, { setup }: { setup?: string }): string | undefined {
  const isEnvironment = (folder: string) => ['pyvenv.cfg', 'conda-meta'].some((name) => existsSync(join(folder, name)))
  const active = searchPath()
    .map((entry) => realPath(dirname(entry)))
    .find((folder) => isWithin(folder, root) && isEnvironment(folder))
  return active ?? (setup ? undefined : findVirtualenv(root))
}

/** The virtualenv that the user works in, wherever it lies. */
export function findUsersVirtualenv(root: string, settings: { setup?: string }): string | undefined {
  const active = realPath(dirname(dirname(findProgram('python3') ?? '/')))
  return findLentVirtualenv(root, settings) ?? (existsSync(join(active, 'pyvenv.cfg')) ? active : undefined)
}

/** What is hidden from every command, and what must stay in sight. */
export async function createSandboxPolicy(source: FullSource): Promise<SandboxPolicy> {
  const { root, store, settings, chainFolder, agentCommand = '' } = source
  const sealed = [...source.sealedPaths, settings.checks ?? []].flat().map((path) => realPath(resolve(root, path)))
  const around = chainFolder ? await findAnswerFolders(root, chainFolder.minedFrom) : await findRepositoryFolders(root)
  const folders = around.filter((folder) => folder === root || !isWithin(homeFolder(), folder))
  const hidden = outermost([...folders, stateFolder(), ...sealed])
  const isInSight = (path: string) => !hidden.some((folder) => isWithin(path, folder))

  const links = [...source.files.values()].filter(isLink).slice(0, mostLinks)
  const linkTargets = await Promise.all(links.map((entry) => readStoredText(store, entry)))
  const suites = Array.isArray(settings.suite) ? settings.suite.map(({ command }) => command ?? '') : []
  const checking = [...suites, ...settings.always, ...source.commands, ...linkTargets]
  const preparing = [settings.setup ?? '', settings.build ?? '', ...Object.values(settings.env)]
  // The plan's examiner is called in the same sandbox as the agent.
  const examinerCommand = settings.examiner?.command ?? settings.examiner?.agent
  const agentCommands = examinerCommand ? [agentCommand, examinerCommand] : [agentCommand]
  const isLent = (script: string) =>
    folders.some((folder) => isWithin(script, folder)) && !sealed.some((path) => isWithin(script, path))
  const virtualenv = chainFolder ? undefined : findUsersVirtualenv(root, settings)
  const editable = readEditableInstalls(virtualenv ? [virtualenv] : []).flatMap(listEditableModules)
  const isReplaced = (path: string) => [homeFolder(), ...temporaryFolders()].some((folder) => isWithin(path, folder))
  const holdsHidden = (path: string) => hidden.some((folder) => isWithin(folder, path))
  const ofOtherProjects = editable
    .filter(existsSync)
    .map(realPath)
    .filter((path) => isReplaced(path) && !holdsHidden(path))
  return {
    hidden,
    tools: [
      ...[...findToolsOutsideHome(), ...ofOtherProjects, ...findMentionedTemporaryPaths(checking)].filter(isInSight),
      findLentVirtualenv(root, settings) ?? [],
      agentCommands.flatMap((command) => findStartedScript(command) ?? []).filter(isLent),
    ].flat(),
    mentioned: findMentionedTemporaryPaths(preparing).filter(isInSight),
    planNeeds: findPathsNamedBy([
      ...checking,
      ...preparing.map((text) => expandVariables(text, process.env)),
      JSON.stringify(settings.services),
    ]),
    agentNeeds: agentCommands.flatMap((command) => findPathsForAgent(command, listAgentSettingsFiles())),
    agentLogins: listAgentLoginFiles(),
    allow: settings.allow,
    sockets: findAllowedSockets(settings.allow).map(realPath),
  }
}

/** Where a chain's answers lie: in its folder, the history around it, the chains beside it, and what it was mined from. */
async function findAnswerFolders(root: string, minedFrom: string | undefined): Promise<string[]> {
  const history = await askGit(['rev-parse', '--git-common-dir'], { cwd: root })
  const beside = listFolder(dirname(root)).map((name) => join(dirname(root), name))
  const source = minedFrom && existsSync(minedFrom) ? await findRepositoryFolders(minedFrom).catch(() => []) : []
  return [root, ...(history ? [resolve(root, history)] : []), ...beside.filter(isChainFolder), ...source].map(realPath)
}

/** The script that a command starts, where it is given by its full path. It may well lie in the checkout. */
export function findStartedScript(command: string): string | undefined {
  const [first, second] = shellWords(command).filter((word) => !/^\w+=/.test(word))
  const script = /(^|\/)((ba|z)?sh|node|python[\d.]*|ruby|perl)$/.test(first ?? '') ? second : first
  return script?.startsWith('/') && isFile(script) ? realPath(script) : undefined
}
