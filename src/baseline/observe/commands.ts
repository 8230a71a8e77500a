import { mkdtempSync } from 'node:fs'
import { join, posix } from 'node:path'
import { exactPart, type Observation, type OutputReader, withoutFrames } from '../../masks/index.js'
import { commandText } from '../../plan/index.js'
import type { ExecContext } from '../../runners/index.js'
import { readStamp } from '../../store/index.js'
import { maxOutputBytes, readRegularFile, removePath } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { BaselineSpec } from '../format.js'
import { listMatchingFiles, restoreFiles } from './tree-files.js'

const inputsFolder = 'tieoff-inputs'

// Output goes to files, which keep every byte. Process ids start afresh in each sandbox, so each run uses up a
// different number first. A printed id then varies between recordings, as it will elsewhere, and gets masked.
const capture = `out=$1 spare=$2 input=$3; cd "$4" || exit; shift 4
while [ "$spare" -gt 0 ]; do (:); spare=$((spare - 1)); done
{ { (exec "$@" <"$input" 3>&-); echo $? >"$out/code"; } 2>&1 >&3 | head -c ${maxOutputBytes} >"$out/stderr"; } 3>&1 |
  head -c ${maxOutputBytes} >"$out/stdout"`

export interface CommandContext {
  execContext: ExecContext
  tree: PreparedTree
  read: OutputReader
  env: Record<string, string>
  /** Which recording this is. */
  runIndex: number
}

/** Runs the command, or runs it on each input. */
export async function observeCommands(spec: BaselineSpec, context: CommandContext): Promise<Observation[]> {
  const { root } = context.execContext
  const folder = posix.join(spec.dir, inputsFolder)
  const inputs = (spec.inputs ?? []).map((input) => ({ ...input, path: posix.join(folder, input.path) }))
  restoreFiles(root, inputs)
  const given = new Set(inputs.map(({ path }) => path))
  const named = () => listMatchingFiles(root, spec.files).filter((path) => !given.has(path))
  const observed: Observation[] = []
  for (const name of spec.inputs?.map(({ path }) => path) ?? ['']) {
    restoreFiles(root, spec.sealed)
    // A file that is there already would pass for one that the command wrote.
    for (const path of named()) removePath(join(root, path))
    const stamps = spec.sealed.map(({ path }) => [path, readStamp(join(root, path))] as const)
    const seen = await observeCommand(spec, name, context)
    const rewritten = stamps.filter(([path, stamp]) => readStamp(join(root, path)) !== stamp).map(([path]) => path)
    observed.push(addFiles(seen, named(), rewritten, context))
    if (seen.trouble?.startsWith('did not finish')) break
  }
  return observed
}

/** Adds the files that the command wrote. Of a sealed binary file, such as a database, only the fact of the write counts. */
function addFiles(seen: Observation, named: string[], rewritten: string[], context: CommandContext): Observation {
  const { execContext, read } = context
  for (const path of [...named, ...rewritten]) {
    const bytes = readRegularFile(execContext.root, path)
    if (!bytes && named.includes(path)) return { ...seen, trouble: `wrote over 100 MB to ${path}` }
    const isOpaque = bytes?.includes(0) && rewritten.includes(path)
    seen.parts[`file ${path}`] = bytes && !isOpaque ? read(bytes) : exactPart(bytes ? '(written)' : '(removed)')
  }
  return seen
}

async function observeCommand(spec: BaselineSpec, name: string, context: CommandContext): Promise<Observation> {
  const { execContext, tree, read, env, runIndex } = context
  const input = name && `${inputsFolder}/${name}`
  const command = name ? withInput(spec.command, input) : spec.command
  const stdin = name && command.join() === spec.command.join() ? input : '/dev/null'
  const out = mkdtempSync(join(execContext.scratch, 'baseline-'))
  const began = Date.now()
  const argv = ['/bin/sh', '-c', capture, 'sh', out, String(runIndex * 7), stdin, spec.dir || '.', ...command]
  const exit = await execContext.exec(argv, { env })
  const span = { name, began, ended: Date.now() }
  const [code, stdout, stderr] = ['code', 'stdout', 'stderr'].map((file) => readRegularFile(out, file))
  removePath(out)
  if (exit.ended || !code || !stdout || !stderr) return { ...span, parts: {}, trouble: tree.describeExit(exit) }
  if (Math.max(stdout.length, stderr.length) >= maxOutputBytes)
    return { ...span, parts: {}, trouble: 'printed over 100 MB' }
  const errors = spec.allowsErrors ? Buffer.from(withoutFrames(stderr.toString('latin1')), 'latin1') : stderr
  const parts = { 'exit code': exactPart(code.toString().trim()), stdout: read(stdout), stderr: read(errors) }
  return { ...span, parts }
}

/** Puts an input's path where `{}` stands: as a word, after an option's `=`, or in a shell's command. */
function withInput(command: string[], path: string): string[] {
  return command.map((word, index) =>
    /(^|\/)(ba|z)?sh$/.test(command[index - 2] ?? '')
      ? word.replace(/(?<=[\s=<])(["']?)\{\}\1(?=$|[\s;|&)])/g, () => commandText([path]))
      : word.replace(/^(-[\w-]+=)?\{\}$/, (_, option = '') => option + path),
  )
}
