import { existsSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { canSwitchUsers, hasNonUtf8Name, isRootUser, readDockerfile } from '../../environment/index.js'
import { isWithin, listFolder, realPath } from '../../support/index.js'
import { environmentsOf, type HarborTask } from './task.js'

const composeFiles = ['docker-compose.yaml', 'docker-compose.yml', 'compose.yaml', 'compose.yml']
const dropsRights = /^[^#\n]*?\b(setpriv|runuser|gosu|su-exec|sudo -u|su(?= +(-|\w+ +-c)))\b/m

/** The names of the features that a task asks for and tieoff cannot give it. */
export function findUnsupportedFeatures(task: HarborTask): string[] {
  const { root, config, steps } = task
  const tables = [config, ...config.steps].flatMap(({ verifier }) => verifier.environment ?? [])
  const contexts = [
    join(root, 'environment'),
    ...steps.flatMap(({ verifier }) => (verifier.environment ? verifier.tests : [])),
  ]
  const services = steps.flatMap(({ artifacts, verifier }) =>
    [...artifacts, ...verifier.collect].map((each) => each.service),
  )
  const features = [
    ...[config.environment, ...tables].flatMap((table) => [
      table.os === 'windows' && 'Windows (os = "windows")',
      table.gpus > 0 && `a GPU (gpus = ${table.gpus})`,
      table.tpu !== undefined && 'a TPU (tpu)',
      table.mcp_servers.length > 0 && 'MCP servers (mcp_servers)',
    ]),
    ...contexts
      .flatMap((folder) => composeFiles.map((name) => join(folder, name)))
      .map((path) => existsSync(path) && `Docker Compose services (${relative(root, path)})`),
    ...services.map((name) => name !== 'main' && `the Compose service ${name}`),
    ...findUnsafePaths(task),
  ]
  return [...new Set(features.filter((each) => each !== false))]
}

/** The task's files are copied in through their links, which must not bring in other files of this machine. */
function findUnsafePaths({ root, environment }: HarborTask): string[] {
  const visit = (path: string, above: string[]): string[] => {
    const [real, name] = [realPath(path), relative(root, path)]
    if (hasNonUtf8Name(path)) return [`a file name that is not UTF-8 (${name})`]
    if (!isWithin(real, realPath(root))) return [`a link that leads out of the task (${name})`]
    if (above.includes(real)) return [`a link to a folder that holds it (${name})`]
    return listFolder(path).flatMap((inner) => visit(join(path, inner), [...above, real]))
  }
  const copied = ['instruction.md', 'steps', 'tests', 'solution', ...(environment.given ? ['environment'] : [])]
  return copied.flatMap((name) => visit(join(root, name), [realPath(root)]))
}

/** If a task needs a second user and this machine cannot give one: that user's name, or the program that switches to it. */
export function findSecondUser(task: HarborTask): string | undefined {
  if (canSwitchUsers()) return undefined
  const { root, steps } = task
  const contexts = environmentsOf(task).map(({ source }) => source.context)
  const users = [
    ...steps.flatMap(({ agent, verifier }) => [agent, verifier, ...verifier.collect].map(({ user }) => user)),
    ...contexts.map((context) => context && readDockerfile(context).findLast(({ name }) => name === 'USER')?.rest),
  ]
  const named = users.find((user) => !isRootUser(user))
  if (named) return named
  for (const path of steps.flatMap(({ verifier }) => verifier.tests.map((folder) => join(folder, 'test.sh')))) {
    const program = existsSync(path) && dropsRights.exec(readFileSync(path, 'utf8'))?.[1]
    if (program) return `${program} in ${relative(root, path)}`
  }
  return undefined
}
