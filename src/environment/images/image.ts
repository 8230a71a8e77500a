import { randomUUID } from 'node:crypto'
import { chmodSync, existsSync, mkdirSync, renameSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { z } from 'zod'
import { type Command, type Exit, findProgram, outputOf, runProcess } from '../../sandbox/index.js'
import { stateFolder } from '../../store/index.js'
import {
  CannotRunError,
  clipStart,
  formatDuration,
  hashOf,
  InputError,
  Interrupted,
  readJson,
  removePath,
  writeJson,
  writeUnder,
} from '../../support/index.js'
import { hashFiles } from './files.js'
import { type ImageSource, type RootFileSystem, usualPath } from './root.js'
import { canSwitchUsers } from './users.js'

const tools = ['docker', 'podman', 'buildah']
// A runtime may be absent, or need rights that a machine which is itself a container often lacks.
const runtimeError = /setrlimit|cgroup|OCI runtime|\b(crun|runc)\b|netavark|\bCNI\b|exec: no command/i

const words = z.array(z.string()).nullish()
const config = z.object({ Env: words, Entrypoint: words, WorkingDir: z.string().nullish(), User: z.string().nullish() })

type Run = (argv: string[], mayFail?: boolean) => Promise<Exit>

const findImageFolder = ({ context, name }: ImageSource) =>
  join(stateFolder(), 'images', hashOf([name ?? hashFiles(context ?? ''), process.getuid?.()]))

export const isImageExported = (source: ImageSource) => existsSync(findImageFolder(source))

/** The first tool here that can make an image. Docker's client is of no use without its engine. */
export async function findImageTool(): Promise<string | undefined> {
  const chosen = process.env.TIEOFF_IMAGE_TOOL
  if (chosen && !tools.includes(chosen))
    throw new InputError(`TIEOFF_IMAGE_TOOL is "${chosen}". Set it to one of ${tools.join(', ')}.`)
  for (const tool of (chosen ? [chosen] : tools).filter(findProgram)) {
    if (tool !== 'docker' || (await runAsUser([tool, 'info'], { timeoutMs: 30_000 })).code === 0) return tool
  }
  return undefined
}

export const noImageTool = 'none of Docker (with its engine running), Podman and Buildah is here'

/** Runs a program outside any sandbox, with all of the user's variables. */
const runAsUser = (argv: string[], limits: Pick<Command, 'signal' | 'timeoutMs'> = {}) =>
  runProcess({ argv, cwd: '/', env: { ...process.env } as Command['env'], ...limits })

/** Builds or pulls an image and exports it as a root file system, unless that has been done on this machine. */
export async function prepareImageRoot(source: ImageSource, signal: AbortSignal): Promise<RootFileSystem> {
  const folder = findImageFolder(source)
  if (!existsSync(folder)) await exportImage(source, folder, signal)
  const found = readJson(join(folder, 'config.json'), config)
  if (!found) throw new CannotRunError(`The image in ${folder} is damaged. Remove that folder.`)
  const env = (found.Env ?? []).map((setting) => setting.split(/=(.*)/s).slice(0, 2))
  return {
    lowers: [{ at: '/', source: join(folder, 'root') }],
    shown: [],
    env: { PATH: usualPath, ...Object.fromEntries(env) },
    workdir: found.WorkingDir || '/',
    user: found.User || undefined,
    entrypoint: found.Entrypoint ?? [],
  }
}

async function exportImage(source: ImageSource, folder: string, signal: AbortSignal): Promise<void> {
  const what = source.name ? `The image ${source.name}` : join(source.context ?? '', 'Dockerfile')
  const tool = await findImageTool()
  if (!tool) throw new CannotRunError(`${what} cannot be made ready: ${noImageTool}.`)
  const run: Run = async (argv, mayFail) => {
    const exit = await runAsUser(argv, { signal, timeoutMs: mayFail ? source.timeoutMs : undefined })
    if (exit.ended === 'aborted') throw new Interrupted()
    if (exit.ended) throw new CannotRunError(`${what} was not ready within ${formatDuration(source.timeoutMs)}.`)
    if (exit.code === 0 || mayFail) return exit
    throw new CannotRunError(`${what} could not be exported by ${tool}:\n${clipStart(outputOf(exit), 2000)}`)
  }
  const id = `tieoff-${randomUUID()}`
  const [draft, image] = [`${folder}.${id}`, source.name ?? `localhost/${id}`]
  const [root, archive] = [join(draft, 'root'), join(draft, 'root.tar')]
  // It may hold set-id programs, which other users must not reach.
  mkdirSync(root, { recursive: true, mode: 0o700 })
  try {
    const made = await (source.name ? pull(tool, image, run) : build(tool, image, source.context ?? '', run))
    if (made.code !== 0) {
      const done = source.name ? 'pulled' : 'built'
      throw new CannotRunError(`${what} could not be ${done} by ${tool}:\n${clipStart(outputOf(made), 2000)}`)
    }
    writeJson(join(draft, 'config.json'), config.parse(await exportArchive(tool, image, id, archive, run)))
    const owners = canSwitchUsers() ? '--numeric-owner' : '--no-same-owner'
    await run(['tar', '-xpf', archive, '-C', root, owners, '--anchored', '--exclude=dev/*', '--exclude=./dev/*'])
    removePath(archive)
    chmodSync(root, 0o755)
    // A container engine would supply this file as it starts a container.
    writeUnder(root, 'etc/hosts', `127.0.0.1 localhost ${hostname()}\n::1 localhost\n`)
    if (!existsSync(folder)) renameSync(draft, folder)
  } finally {
    removePath(draft)
    await runAsUser([tool, 'rm', id])
    if (!source.name) await runAsUser([tool, 'rmi', image])
  }
}

async function pull(tool: string, image: string, run: Run): Promise<Exit> {
  const known = await run([tool, 'inspect', '--type', 'image', image], true)
  return known.code === 0 ? known : run([tool, 'pull', image], true)
}

async function build(tool: string, image: string, context: string, run: Run): Promise<Exit> {
  const argv = [tool, tool === 'buildah' ? 'bud' : 'build', '--tag', image, '--file', join(context, 'Dockerfile')]
  if (tool === 'docker') return run([...argv, context], true)
  const first = await run([...argv, '--format', 'docker', context], true)
  if (first.code === 0 || !runtimeError.test(outputOf(first))) return first
  return run([...argv, '--format', 'docker', '--isolation', 'chroot', '--network', 'host', context], true)
}

/** Writes an image's files to `archive` by way of a container that never starts, and gives its settings. */
async function exportArchive(tool: string, image: string, id: string, archive: string, run: Run): Promise<unknown> {
  const described = JSON.parse((await run([tool, 'inspect', '--type', 'image', image])).stdout)
  if (tool !== 'buildah') {
    await run([tool, 'create', '--name', id, image, 'true'])
    await run([tool, 'export', '--output', archive, id])
    return described[0].Config
  }
  await run([tool, 'from', '--pull-never', '--name', id, image])
  const script = 'root=$(buildah mount "$0") && tar -C "$root" --numeric-owner -cf "$1" .'
  await run([...(canSwitchUsers() ? [] : [tool, 'unshare']), '/bin/sh', '-c', script, id, archive])
  return described.OCIv1.config
}
