import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { basename, join, posix, relative } from 'node:path'
import ignore from 'ignore'
import picomatch from 'picomatch'
import { outputOf } from '../../sandbox/index.js'
import {
  CannotRunError,
  clipStart,
  emptyFolder,
  formatDuration,
  Interrupted,
  isFolder,
  isWithin,
  listFolder,
  oneLine,
  readOrEmpty,
  realPath,
} from '../../support/index.js'
import type { Container } from './container.js'
import { expandArguments, type Instruction, parseJsonList, readDockerfile, splitWords } from './dockerfile.js'
import { copyTree, listPathsUnder, runWithFiles } from './files.js'
import { tieoffFolder } from './mounts.js'
import type { ImageSettings } from './root.js'

const systemInstallers = 'apt-get apt apk yum dnf microdnf zypper pacman add-apt-repository'.split(' ')
const pipForUv = `[ "$1" = pip ] || exit 127; shift; for word; do shift; [ "$word" = --system ] || set -- "$@" "$word"; done
exec python3 -m pip "$@"`
const archive = /\.(tar(\.\w+)?|t[gbx]z2?)$/

// $1 is where the files go, $2 and $3 their owner and mode, and $4 is set if $1 may be the name of the one file.
const copyScript = `to=$1 owner=$2 mode=$3 single=$4 stage=$(mktemp -d); cp -a "$0/." "$stage"; cd "$stage"; set --
for name in * .[!.]* ..?*; do [ ! -e "$name" ] && [ ! -L "$name" ] || set -- "$@" "./$name"; done
[ -z "$mode" ] || chmod -R "$mode" .
if [ -n "$single" ] && [ ! -d "$to" ]; then mkdir -p "\${to%/*}/"; else [ -d "$to" ] || { mkdir -p "$to"; made=$to; }; fi
[ -z "$owner" ] || chown -hR "$owner" . $made
[ $# = 0 ] || cp -af "$@" "$to"; rm -rf "$stage"`

export interface InterpretedImage extends ImageSettings {
  /** A sentence for each instruction that could not be followed. */
  misses: string[]
}

/** Follows a Dockerfile in a container that has this machine's tools in place of the base image and its packages. */
export class DockerfileInterpreter {
  readonly #made: InterpretedImage = { env: {}, workdir: '', entrypoint: [], misses: [] }
  readonly #arguments: Record<string, string> = {}
  #shell = ['/bin/sh', '-c']

  constructor(
    private readonly container: Container,
    private readonly context: string,
    private readonly options: { scratch: string; timeoutMs: number; signal: AbortSignal },
  ) {}

  async run(): Promise<InterpretedImage> {
    const deadline = Date.now() + this.options.timeoutMs
    for (const instruction of readDockerfile(this.context)) {
      const place = `${join(this.context, 'Dockerfile')}:${instruction.line}`
      await this.#follow(instruction, deadline).catch((error) => {
        if (!(error instanceof CannotRunError)) throw error
        const why = clipStart(oneLine(error.message), 300)
        this.#made.misses.push(`${place}: With --host-tools this ${instruction.name} was left out: ${why}`)
      })
      if (Date.now() >= deadline)
        throw new CannotRunError(`${place}: The build did not end within ${formatDuration(this.options.timeoutMs)}.`)
    }
    return { ...this.#made, workdir: this.#made.workdir || this.container.root.workdir }
  }

  get #env(): Record<string, string> {
    return { ...this.container.root.env, ...this.#arguments, ...this.#made.env }
  }

  async #follow(instruction: Instruction, deadline: number): Promise<void> {
    const { name, rest } = instruction
    const [made, words] = [this.#made, splitWords(rest, this.#env)]
    const pairs = words.filter((word) => word.includes('=')).map((word) => word.split(/=(.*)/s).slice(0, 2))
    // ENV also has an older form, with a space in place of the equals sign.
    const variables = words[0]?.includes('=') ? pairs : [[words[0], words.slice(1).join(' ')]]
    if (name === 'ARG') Object.assign(this.#arguments, Object.fromEntries(pairs))
    else if (name === 'ENV') Object.assign(made.env, Object.fromEntries(variables))
    else if (name === 'USER') made.user = words[0]
    else if (name === 'SHELL') this.#shell = parseJsonList(rest) ?? this.#shell
    else if (name === 'ENTRYPOINT') made.entrypoint = parseJsonList(rest) ?? [...this.#shell, rest]
    else if (name === 'COPY' || name === 'ADD') await this.#copy(instruction)
    else if (name === 'RUN') await this.#run(instruction, deadline)
    else if (name === 'WORKDIR') {
      made.workdir = posix.resolve(made.workdir || '/', words.join(' '))
      const script = '[ -d "$1" ] || { mkdir -p "$1"; [ -z "$2" ] || chown "$2" "$1"; }'
      await runWithFiles(this.container, this.context, script, made.workdir, made.user ?? '')
    }
  }

  async #run({ rest, documents }: Instruction, deadline: number): Promise<void> {
    const [shims, path] = [emptyFolder(join(this.options.scratch, 'shims')), `${tieoffFolder}/shims`]
    const script = (name: string, text: string) => {
      mkdirSync(join(shims, name, '..'), { recursive: true })
      writeFileSync(join(shims, name), text.startsWith('#!') ? text : `#!/bin/sh\n${text}\n`, { mode: 0o755 })
    }
    for (const name of systemInstallers) script(`first/${name}`, ':')
    script('last/uv', pipForUv)
    const isScript = documents.length === 1 && /^<<\S+$/.test(rest)
    if (isScript) script('script', documents[0]?.text ?? '')
    const text = isScript ? documents[0]?.text : [rest, ...documents.map((each) => each.text + each.name)].join('\n')
    const exit = await this.container.run({
      argv: parseJsonList(rest) ?? (text?.startsWith('#!') ? [`${path}/script`] : [...this.#shell, text ?? '']),
      cwd: this.#made.workdir || '/',
      env: { ...this.#env, PATH: `${path}/first:${this.#env.PATH}:${path}/last` },
      user: this.#made.user,
      binds: [{ path, source: shims }],
      signal: this.options.signal,
      timeoutMs: deadline - Date.now(),
    })
    if (exit.ended === 'aborted') throw new Interrupted()
    if (exit.code !== 0) throw new CannotRunError(`${outputOf(exit)} (exit ${exit.code})`)
  }

  async #copy({ name, rest, flags, documents }: Instruction): Promise<void> {
    if (flags.from) throw new CannotRunError(`it takes files from ${flags.from}, which is not built.`)
    const words = parseJsonList(rest)?.map((word) => expandArguments(word, this.#env)) ?? splitWords(rest, this.#env)
    const target = words.pop() ?? ''
    // The base image's working folder is taken to be /, and the task will look for these files there.
    if (!target.startsWith('/')) this.#made.workdir ||= '/'
    const sources = words.filter((word) => !word.startsWith('<<')).flatMap((word) => this.#findSources(word))
    const staged = emptyFolder(join(this.options.scratch, 'copy'))
    const [isLeftOut, to] = [readDockerIgnore(this.context), posix.resolve(this.#made.workdir || '/', target)]

    const archives = sources.filter((path) => name === 'ADD' && archive.test(path))
    for (const path of archives) await runWithFiles(this.container, path, 'mkdir -p "$1"; tar -xf "$0" -C "$1"', to)
    for (const path of sources.filter((each) => !archives.includes(each)))
      copyTree(realPath(path), isFolder(path) ? staged : join(staged, basename(path)), { isLeftOut })
    for (const { name: file, text, isQuoted } of documents)
      writeFileSync(join(staged, file), isQuoted ? text : expandArguments(text, this.#env))
    const isSingle = listFolder(staged).length === 1 && !sources.some(isFolder) && !/(^|\/)\.?$/.test(target)
    const [owner = '', mode = ''] = [flags.chown, flags.chmod].map((flag) => expandArguments(flag ?? '', this.#env))
    await runWithFiles(this.container, staged, copyScript, to, owner, mode, isSingle ? 'single' : '')
  }

  #findSources(written: string): string[] {
    const path = join(this.context, posix.resolve('/', written))
    const matches = picomatch(relative(this.context, path) || '.', { dot: true, nobrace: true })
    const isMatch = (each: string) => matches(relative(this.context, each))
    const found = existsSync(path)
      ? [path]
      : listPathsUnder(this.context, readDockerIgnore(this.context)).filter(isMatch)
    const inside = found.filter((each) => existsSync(each) && isWithin(realPath(each), realPath(this.context)))
    if (inside.length === 0 && !/[*?]/.test(written))
      throw new CannotRunError(`${written} is not beside the Dockerfile.`)
    return inside
  }
}

/** Docker's patterns are git's, but all of them start at the top. */
function readDockerIgnore(context: string): (path: string) => boolean {
  const lines = readOrEmpty(join(context, '.dockerignore')).toString().split(/\r?\n/)
  const patterns = lines
    .filter((line) => /^\s*[^#\s]/.test(line))
    .map((line) => line.trim().replace(/^(!?)(\.?\/)?/, '$1/'))
  const rules = ignore().add(patterns)
  return (path) => isWithin(path, context) && rules.ignores(relative(context, path) + (isFolder(path) ? '/' : ''))
}
