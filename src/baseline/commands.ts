import { mkdtempSync } from 'node:fs'
import { join, posix } from 'node:path'
import { commandText } from '../chain/baselines.js'
import type { Stage } from '../grading/stage.js'
import type { Site } from '../runners/runner.js'
import { removePath } from '../support/paths.js'
import type { Recipe } from './baseline.js'
import { exactly, type Observation, type Read } from './reading.js'
import { filesNamed, lay, mostBytes, readPlain } from './tree-files.js'

const inputsFolder = 'tieoff-inputs'

// Output goes to files, which keep every byte. Process ids start afresh in each sandbox, so some are used up first:
// an id that is printed then varies, as it will elsewhere.
const capture = `out=$1 spare=$2 input=$3; cd "$4" || exit; shift 4
while [ "$spare" -gt 0 ]; do (:); spare=$((spare - 1)); done
{ { (exec "$@" <"$input" 3>&-); echo $? >"$out/code"; } 2>&1 >&3 | head -c ${mostBytes} >"$out/stderr"; } 3>&1 |
  head -c ${mostBytes} >"$out/stdout"`

export interface Setting {
  site: Site
  stage: Stage
  read: Read
  env: Record<string, string>
  /** Which recording this is. */
  turn: number
}

/** Runs the command, or runs it on each input. */
export async function observeCommands(recipe: Recipe, setting: Setting): Promise<Observation[]> {
  const { root } = setting.site
  const folder = posix.join(recipe.dir, inputsFolder)
  const inputs = (recipe.inputs ?? []).map((input) => ({ ...input, path: posix.join(folder, input.path) }))
  lay(root, inputs)
  const observed: Observation[] = []
  for (const name of recipe.inputs?.map(({ path }) => path) ?? ['']) {
    lay(root, recipe.sealed)
    // A file that is there already would pass for one that the command wrote.
    for (const path of filesNamed(root, recipe.files)) removePath(join(root, path))
    observed.push(await observeCommand(recipe, name, setting))
    if (observed.at(-1)?.trouble?.startsWith('did not finish')) break
  }
  return observed
}

async function observeCommand(recipe: Recipe, name: string, setting: Setting): Promise<Observation> {
  const { site, stage, read, env, turn } = setting
  const input = name && `${inputsFolder}/${name}`
  const command = name ? withInput(recipe.command, input) : recipe.command
  const stdin = name && command.join() === recipe.command.join() ? input : '/dev/null'
  const out = mkdtempSync(join(site.scratch, 'baseline-'))
  const began = Date.now()
  const argv = ['/bin/sh', '-c', capture, 'sh', out, String(turn * 7), stdin, recipe.dir || '.', ...command]
  const exit = await site.exec(argv, { env })
  const span = { name, began, ended: Date.now() }
  const [code, stdout, stderr] = ['code', 'stdout', 'stderr'].map((file) => readPlain(out, file))
  removePath(out)
  if (exit.ended || !code || !stdout || !stderr) return { ...span, parts: {}, trouble: stage.describe(exit) }
  const files = filesNamed(site.root, recipe.files).map((path) => [`file ${path}`, readPlain(site.root, path)] as const)
  const parts: Observation['parts'] = { 'exit code': exactly(code.toString().trim()) }
  for (const [part, bytes] of [['stdout', stdout] as const, ['stderr', stderr] as const, ...files]) {
    if (!bytes || bytes.length >= mostBytes) return { ...span, parts: {}, trouble: `${part} is over 100 MB` }
    parts[part] = read(bytes)
  }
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
