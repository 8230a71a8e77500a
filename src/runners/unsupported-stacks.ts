// Stacks whose tests tieoff has no runner for. Their tests guard nothing until the plan names a command.
import { posix } from 'node:path'
import { inFolder } from './ci/commands.js'
import { isUnder } from './files/paths.js'

interface Stack {
  name: string
  manifest: RegExp
  tests: RegExp
  setup: string
  command: string
  report?: string
}

const stacks: Stack[] = [
  {
    name: '.NET',
    manifest: /\.(slnx?|[cf]sproj|vbproj)$/,
    tests: /(test|spec)[^/]*\.(cs|fs|vb)(proj)?$/i,
    setup: 'dotnet restore',
    command: 'dotnet test --no-restore --logger trx',
    report: '**/TestResults/*.trx',
  },
  { name: 'Elixir', manifest: /(^|\/)mix\.exs$/, tests: /_test\.exs$/, setup: 'mix deps.get', command: 'mix test' },
  {
    name: 'Swift',
    manifest: /(^|\/)Package\.swift$/,
    tests: /Tests?(\/.*)?\.swift$/,
    setup: 'swift package resolve',
    command: 'swift test',
  },
  {
    name: 'Deno',
    manifest: /(^|\/)deno\.(jsonc?|lock)$/,
    tests: /(^|[/._])test\.[cm]?[jt]sx?$/,
    setup: 'deno install',
    command: 'deno test -A --junit-path=junit.xml',
    report: 'junit.xml',
  },
]

/** For each such stack with tests in `scope`, a note on what to write. */
export function noteUnsupportedStacks(files: readonly string[], scope: string): string[] {
  const depthOf = (file: string) => file.split('/').length
  return stacks.flatMap(({ name, manifest, tests, setup, command, report }) => {
    const manifests = files.filter((file) => manifest.test(file) && isUnder(scope, file))
    const dir = manifests
      .sort((a, b) => depthOf(a) - depthOf(b))
      .map((file) => posix.dirname(file).replace(/^\.$/, ''))
      .find((folder) => files.some((file) => tests.test(file) && isUnder(folder, file)))
    if (dir === undefined) return []
    const suite = `{dir: ${JSON.stringify(dir || '.')}, command: ${command}${report ? `, report: "${report}"` : ''}}`
    return `tieoff has no runner for ${name}, so those tests guard nothing yet. Add \`${inFolder(dir, setup)}\` to "setup", and \`${suite}\` to the list in "suite".`
  })
}
