import { mkdtempSync } from 'node:fs'
import { join, posix } from 'node:path'
import { commandText } from '../../plan/index.js'
import type { ExecContext } from '../../runners/index.js'
import { readStamp } from '../../store/index.js'
import { removePath } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { BaselineSpec } from '../format.js'
import { exactly, type Observation, type OutputReader } from './output.js'
import { listMatchingFiles, maxBytes, readRegularFile, restoreFiles } from './tree-files.js'

const inputsFolder = 'tieoff-inputs'

// Output goes to files, which keep every byte. Process ids start afresh in each sandbox, so some are used up first:
// an id that is printed then varies, as it will elsewhere.
const capture = `out=$1 spare=$2 input=$3; cd "$4" || exit; shift 4
while [ "$spare" -gt 0 ]; do (:); spare=$((spare - 1)); done
{ { (exec "$@" <"$input" 3>&-); echo $? >"$out/code"; } 2>&1 >&3 | head -c ${maxBytes} >"$out/stderr"; } 3>&1 |
  head -c ${maxBytes} >"$out/stdout"`

// Python's, with their source; those of Node and the JVM; and the line that Node quotes above an uncaught error.
const frames = /^ {2}File ".*", line \d+.*\n(?: {4}.*\n)*|^[ \t]+at .*(?::\d+\)?|\))(?: \{)?\n|^\S+:\d+\n.*\n *\^+\n/gm

export interface CommandContext {
  site: ExecContext
  stage: PreparedTree
  read: OutputReader
  env: Record<string, string>
  /** Which recording this is. */
  turn: number
}

/** Runs the command, or runs it on each input. */
export async function observeCommands(recipe: BaselineSpec, setting: CommandContext): Promise<Observation[]> {
  const { root } = setting.site
  const folder = posix.join(recipe.dir, inputsFolder)
  const inputs = (recipe.inputs ?? []).map((input) => ({ ...input, path: posix.join(folder, input.path) }))
  restoreFiles(root, inputs)
  const given = new Set(inputs.map(({ path }) => path))
  const named = () => listMatchingFiles(root, recipe.files).filter((path) => !given.has(path))
  const observed: Observation[] = []
  for (const name of recipe.inputs?.map(({ path }) => path) ?? ['']) {
    restoreFiles(root, recipe.sealed)
    // A file that is there already would pass for one that the command wrote.
    for (const path of named()) removePath(join(root, path))
    const stamps = recipe.sealed.map(({ path }) => [path, readStamp(join(root, path))] as const)
    const seen = await observeCommand(recipe, name, setting)
    const rewritten = stamps.filter(([path, stamp]) => readStamp(join(root, path)) !== stamp).map(([path]) => path)
    observed.push(withFiles(seen, named(), rewritten, setting))
    if (seen.trouble?.startsWith('did not finish')) break
  }
  return observed
}

/** Nobody asked for the bytes of a database that the command happens to name, but it has to go on writing there. */
function withFiles(
  seen: Observation,
  named: string[],
  rewritten: string[],
  { site, read }: CommandContext,
): Observation {
  for (const path of [...named, ...rewritten]) {
    const bytes = readRegularFile(site.root, path)
    if (!bytes && named.includes(path)) return { ...seen, trouble: `wrote over 100 MB to ${path}` }
    const isOpaque = bytes?.includes(0) && rewritten.includes(path)
    seen.parts[`file ${path}`] = bytes && !isOpaque ? read(bytes) : exactly(bytes ? '(written)' : '(removed)')
  }
  return seen
}

async function observeCommand(recipe: BaselineSpec, name: string, setting: CommandContext): Promise<Observation> {
  const { site, stage, read, env, turn } = setting
  const input = name && `${inputsFolder}/${name}`
  const command = name ? withInput(recipe.command, input) : recipe.command
  const stdin = name && command.join() === recipe.command.join() ? input : '/dev/null'
  const out = mkdtempSync(join(site.scratch, 'baseline-'))
  const began = Date.now()
  const argv = ['/bin/sh', '-c', capture, 'sh', out, String(turn * 7), stdin, recipe.dir || '.', ...command]
  const exit = await site.exec(argv, { env })
  const span = { name, began, ended: Date.now() }
  const [code, stdout, stderr] = ['code', 'stdout', 'stderr'].map((file) => readRegularFile(out, file))
  removePath(out)
  if (exit.ended || !code || !stdout || !stderr) return { ...span, parts: {}, trouble: stage.describeExit(exit) }
  if (Math.max(stdout.length, stderr.length) >= maxBytes) return { ...span, parts: {}, trouble: 'printed over 100 MB' }
  return {
    ...span,
    parts: {
      'exit code': exactly(code.toString().trim()),
      stdout: read(stdout),
      stderr: read(recipe.allowsErrors ? withoutFrames(stderr) : stderr),
    },
  }
}

/** A stack trace tells how the code is laid out, which is what a refactor changes. */
function withoutFrames(stderr: Buffer): Buffer {
  return Buffer.from(stderr.toString('latin1').replace(frames, ''), 'latin1')
}

/** Puts an input's path where `{}` stands: as a word, after an option's `=`, or in a shell's command. */
function withInput(command: string[], path: string): string[] {
  return command.map((word, index) =>
    /(^|\/)(ba|z)?sh$/.test(command[index - 2] ?? '')
      ? word.replace(/(?<=[\s=<])(["']?)\{\}\1(?=$|[\s;|&)])/g, () => commandText([path]))
      : word.replace(/^(-[\w-]+=)?\{\}$/, (_, option = '') => option + path),
  )
}
