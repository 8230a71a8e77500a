import { delimiter, dirname, join, resolve } from 'node:path'
import { z } from 'zod'
import { jsonAs } from '../../support/index.js'
import { withoutStackTrace } from '../../test-results/index.js'
import { readRegularFile } from '../files/read.js'
import { isTable, parseToml, valueAt } from '../files/toml.js'
import type { ExecContext } from '../runner.js'
import { type CargoPackage, type CargoTarget, type CargoWorkspace, targetSchema } from './workspace.js'

const spanSchema = z.object({
  file_name: z.string(),
  line_start: z.number(),
  is_primary: z.boolean(),
  label: z.string().nullable(),
})

const messageSchema = z.discriminatedUnion('reason', [
  z.object({
    reason: z.literal('compiler-artifact'),
    package_id: z.string(),
    target: targetSchema,
    profile: z.object({ test: z.boolean() }),
    executable: z.string().nullable(),
  }),
  z.object({
    reason: z.literal('compiler-message'),
    target: targetSchema,
    message: z.object({ level: z.string(), message: z.string(), spans: z.array(spanSchema) }),
  }),
  z.object({
    reason: z.literal('build-script-executed'),
    package_id: z.string(),
    out_dir: z.string(),
    linked_paths: z.array(z.string()),
    env: z.array(z.tuple([z.string(), z.string()])),
  }),
])
type Message = z.infer<typeof messageSchema>

/** A compiled test program, with what `cargo test` would start it with. */
export interface TestProgram {
  target: CargoTarget
  executable: string
  cwd: string
  env: Record<string, string>
  /** False for `harness = false`, where the program is its own runner. */
  hasHarness: boolean
}

export interface CargoBuild {
  programs: TestProgram[]
  /** Why a target has no program; absent if everything compiled. */
  causeFor?: (target?: CargoTarget) => string
}

/** Compiles test programs, going on past those that fail. */
export async function buildTests(context: ExecContext, workspace: CargoWorkspace, argv: string[]): Promise<CargoBuild> {
  const exit = await context.exec([...argv, '--keep-going', '--message-format=json'])
  const messages = exit.stdout.split('\n').flatMap((line) => jsonAs(line, messageSchema) ?? [])
  const libraries = (await context.exec(['rustc', '--print', 'target-libdir'])).stdout.trim()
  const configured = await readConfiguredVariables(context)
  const programs: TestProgram[] = []
  const artifacts = messages.filter((each) => each.reason === 'compiler-artifact')
  for (const { target, executable, profile, package_id } of artifacts) {
    const owner = workspace.packages.find(({ id }) => id === package_id)
    if (!owner || !executable || !profile.test) continue
    const env = {
      ...configured,
      ...variablesOf(owner, messages),
      ...libraryPath(context, messages, [dirname(executable), libraries]),
    }
    const cwd = dirname(owner.manifest_path)
    programs.push({ target, executable, cwd, env, hasHarness: await hasHarness(owner, target) })
  }
  programs.sort((a, b) => a.target.src_path.localeCompare(b.target.src_path))
  if (exit.code === 0) return { programs }
  const errors = exit.stderr.slice(Math.max(0, exit.stderr.search(/^error/m)))
  const fallback = withoutStackTrace(errors).replace(/-[0-9a-f]{16}\b/g, '')
  return { programs, causeFor: (target) => errorsOf(messages, target) || errorsOf(messages) || fallback }
}

/** The compiler's errors in one target, or else in the code that tests depend on. */
function errorsOf(messages: Message[], target?: CargoTarget): string {
  const errors = messages
    .filter((each) => each.reason === 'compiler-message')
    .filter((each) => (target ? each.target.src_path === target.src_path : !each.target.kind.includes('test')))
    .filter(({ message }) => message.level === 'error' && !message.message.startsWith('aborting'))
    .map(({ message }) => {
      const span = message.spans.find(({ is_primary }) => is_primary)
      return span
        ? `${span.file_name}:${span.line_start}: ${[message.message, span.label].filter(Boolean).join(': ')}`
        : message.message
    })
  return [...new Set(errors)].sort().join('\n')
}

function variablesOf({ id, name, version, manifest_path }: CargoPackage, messages: Message[]): Record<string, string> {
  const env: Record<string, string> = {
    CARGO: 'cargo',
    CARGO_MANIFEST_DIR: dirname(manifest_path),
    CARGO_MANIFEST_PATH: manifest_path,
    CARGO_PKG_NAME: name,
    CARGO_PKG_VERSION: version,
  }
  for (const message of messages) {
    if (message.reason === 'compiler-message' || message.package_id !== id) continue
    if (message.reason === 'build-script-executed')
      Object.assign(env, Object.fromEntries(message.env), { OUT_DIR: message.out_dir })
    else if (message.executable && !message.profile.test)
      env[`CARGO_BIN_EXE_${message.target.name}`] = message.executable
  }
  return env
}

function libraryPath(context: ExecContext, messages: Message[], folders: string[]): Record<string, string> {
  const name = process.platform === 'darwin' ? 'DYLD_FALLBACK_LIBRARY_PATH' : 'LD_LIBRARY_PATH'
  const linked = messages.flatMap((each) => (each.reason === 'build-script-executed' ? each.linked_paths : []))
  const built = linked.map((path) => path.replace(/^\w+=/, '')).filter((path) => path.startsWith(context.cache))
  return { [name]: [...built, ...folders, context.env[name]].filter(Boolean).join(delimiter) }
}

/** The `[env]` table of the project's Cargo settings. */
async function readConfiguredVariables(context: ExecContext): Promise<Record<string, string>> {
  const table = valueAt(parseToml(await readRegularFile(join(context.root, '.cargo/config.toml'))), ['env'])
  const entries = Object.entries(isTable(table) ? table : {}).flatMap(([name, setting]) => {
    const { value, relative, force } = isTable(setting) ? setting : { value: setting, relative: false, force: false }
    if (typeof value !== 'string' || `${name}${value}`.includes('\0') || (name in context.env && !force)) return []
    return [[name, relative ? resolve(context.root, value) : value]]
  })
  return Object.fromEntries(entries)
}

async function hasHarness(owner: CargoPackage, target: CargoTarget): Promise<boolean> {
  const manifest = parseToml(await readRegularFile(owner.manifest_path))
  const kind = target.kind.find((each) => ['test', 'bin', 'example', 'bench'].includes(each))
  const tables = [valueAt(manifest, [kind ?? 'lib'])].flat()
  return !tables.some((table) => isTable(table) && table.harness === false && (!kind || table.name === target.name))
}
