import { basename, dirname, join } from 'node:path'
import { listAgentSettingsFiles } from '../../agents/index.js'
import {
  findPathsForAgent,
  findProgram,
  findToolsOutsideHome,
  homeFolder,
  type SandboxPolicy,
  temporaryFolders,
} from '../../sandbox/index.js'
import { askGit, findRepositoryFolders, stateFolder } from '../../store/index.js'
import { isWithin, listFolder, outermost, parentsOf, realPath, shellWords } from '../../support/index.js'
import { findStartedScript } from '../../test-environment/index.js'

/** Where the app's source is taken to be: a folder, and the whole of any repository that it lies in. */
export async function findSourceFolders(folder: string): Promise<string[]> {
  const root = await askGit(['rev-parse', '--show-toplevel'], { cwd: folder }).catch(() => undefined)
  return [folder, ...(root ? await findRepositoryFolders(realPath(root)) : [])]
}

/** What a tester that `command` starts may see: what any agent may, except the `unseen` paths. */
export function createTesterPolicy(command: string, unseen: string[], allow: string[]): SandboxPolicy {
  const paths = unseen.map(realPath)
  // An agent needs a temporary folder, so in place of one that must not be seen it gets its own.
  const isTemporary = (path: string) => temporaryFolders().includes(path)
  const hidden = outermost([...paths.filter((path) => !isTemporary(path)).flatMap(besideHome), stateFolder()])
  const isUnseen = (path: string) => [...hidden, ...paths.filter(isTemporary)].some((folder) => isWithin(path, folder))
  const isInSight = (path: string) => !hidden.some((folder) => isWithin(path, folder))
  return {
    hidden,
    tools: [...findToolsOutsideHome().filter(isInSight), ...findOwnFiles(command).filter(isUnseen)],
    mentioned: [],
    agentNeeds: findPathsForAgent(command, listAgentSettingsFiles()),
    allow,
    ...(paths.some(isTemporary) && { isolated: { lent: [], unseen: [] } }),
  }
}

/** The home folder holds the agent's login, and the sandbox shows little else of it. The root holds the system. */
function besideHome(path: string): string[] {
  if (path === '/' || path === homeFolder()) return []
  return isWithin(homeFolder(), path) ? listFolder(path).flatMap((name) => besideHome(join(path, name))) : [path]
}

/** What a tester cannot start without, though it may lie in the project: its script, its package and Node. */
function findOwnFiles(command: string): string[] {
  const started = command.replace(/^acp:/, '')
  const [name = ''] = shellWords(started).filter((word) => !/^\w+=/.test(word))
  const program = name.startsWith('/') ? name : findProgram(name)
  const packages = program && parentsOf(join(realPath(dirname(program)), name)).find(isPackagesFolder)
  return [findStartedScript(started) ?? [], packages || [], process.execPath].flat()
}

const isPackagesFolder = (path: string): boolean => basename(path) === 'node_modules'
