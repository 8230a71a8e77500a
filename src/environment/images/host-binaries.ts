import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { quote } from 'shell-quote'
import { findProgram } from '../../sandbox/index.js'
import { listFolder, memoize, readOrEmpty, realPath, tryOrUndefined } from '../../support/index.js'
import { type BindMount, tieoffFolder } from './mounts.js'

/** Programs of this machine, made to run inside an image. */
export interface HostBinaries {
  binds: BindMount[]
  /** To go last on PATH. */
  folder: string
  /** Rewrites a command line to name them by their paths inside the image. */
  inside(argv: string[]): string[]
}

const folder = `${tieoffFolder}/bin`
const systemBin = /^(\/usr(\/local)?)?\/s?bin$/

/** Prepares the mounts for this machine's Node and these programs, each with its installation. `scratch` is a folder for these alone. */
export function prepareHostBinaries(programs: string[], scratch: string): HostBinaries {
  const node = prepareNode(scratch)
  for (const program of programs)
    if (!existsSync(join(scratch, basename(program)))) symlinkSync(realPath(program), join(scratch, basename(program)))
  const installations = programs.flatMap(findInstallation).map((path) => ({ path }))
  const place = (word: string) => {
    if (word === process.execPath) return `${folder}/node`
    return programs.includes(word) ? realPath(word) : word
  }
  return {
    binds: [{ path: folder, source: scratch }, ...node, ...installations],
    folder,
    inside([first = '', ...rest]) {
      // The image's own Node may be too old for an agent.
      const isScript = programs.includes(first) && /^#!.*\bnode\s*$/.test(readFirstLine(first))
      return [...(isScript ? [`${folder}/node`] : []), place(first), ...rest.map(place)]
    },
  }
}

/** Node runs on the image's libraries where it can, and otherwise on this machine's, where it must be told its path. */
function prepareNode(scratch: string): BindMount[] {
  const [node, lib] = [`${tieoffFolder}/node`, `${tieoffFolder}/lib`]
  // An agent's script would get the one on PATH, which may be newer than tieoff's. A version manager's shim is no use.
  const onPath = realPath(findProgram('node') ?? process.execPath)
  const source = basename(onPath) === 'node' && listLibraries(onPath).length > 0 ? onPath : realPath(process.execPath)
  const libraries = listLibraries(source)
  const loader = libraries.find((path) => /\/ld-[^/]*$/.test(path))
  const withOwn = loader ? `${quote([join(lib, basename(loader))])} --library-path ${lib} ` : ''
  const script = `#!/bin/sh\n${node} --version >/dev/null 2>&1 && exec ${node} "$@"\nexec ${withOwn}${node} --require ${folder}/own-path.cjs "$@"\n`
  mkdirSync(scratch, { recursive: true })
  if (!existsSync(join(scratch, 'node'))) {
    writeFileSync(join(scratch, 'own-path.cjs'), `process.execPath = '${folder}/node'\n`)
    writeFileSync(join(scratch, 'node'), script, { mode: 0o755 })
  }
  const brought = libraries.map((path) => ({ path: join(lib, basename(path)), source: realPath(path) }))
  return [{ path: node, source }, ...brought]
}

const listLibraries = memoize((program): string[] => {
  const listing = tryOrUndefined(() => execFileSync('ldd', [program], { encoding: 'utf8', stdio: 'pipe' })) ?? ''
  return [...listing.matchAll(/(\/.*) \(0x/g)].map(([, path = '']) => path)
})

/** What a program needs besides a system's libraries: its packages, or its virtualenv and that one's Python. */
function findInstallation(program: string): string[] {
  const path = realPath(program)
  const packages = /^.*?\/lib\/node_modules\/(@[^/]+\/)?[^/]+|^.*?\/node_modules(?=\/)/.exec(path)?.[0]
  if (packages) return [packages]
  const top = dirname(dirname(path))
  if (!existsSync(join(top, 'pyvenv.cfg'))) return [systemBin.test(dirname(path)) ? path : dirname(path)]
  const home = /^home *= *(.*)$/m.exec(readFileSync(join(top, 'pyvenv.cfg'), 'utf8'))?.[1] ?? '/usr/bin'
  if (!systemBin.test(home)) return [...new Set([top, dirname(home), dirname(realPath(home))])]
  const python = realPath(join(top, 'bin/python'))
  const links = listFolder(home).includes('python3') ? [join(home, 'python3')] : []
  return [top, python, ...links, join(dirname(home), 'lib', basename(python))]
}

function readFirstLine(path: string): string {
  return readOrEmpty(path, { mostBytes: 50_000_000 }).toString('utf8', 0, 200).split('\n')[0] ?? ''
}
