import { posix } from 'node:path'
import { type ProgramLaunch, resolveLaunches } from '../commands/launches.js'
import type { ExecContext, ProjectFiles } from '../runner.js'
import { runLaunch } from './runner-suite.js'

const linter =
  /^(eslint|oxlint|stylelint|biome|prettier|(vue-)?tsc|ruff|flake8|pylint|mypy|pyright|black|isort|golangci-lint|staticcheck|rubocop|standardrb|phpstan|pint|shellcheck)$|^(go vet|cargo (clippy|fmt))\b/
const lintScript = /(^|[:-])(lint|format|fmt|types|type-?check)([:-]|$)/

function isLinter({ words, via, inner = [] }: ProgramLaunch): boolean {
  const [program = '', ...rest] = words
    .join(' ')
    .replace(/^(bundle exec|python3? -m) /, '')
    .split(' ')
  if (via.some(({ name }) => lintScript.test(name))) return true
  if (linter.test(posix.basename(program)) || linter.test(`${program} ${rest[0]}`)) return true
  return inner.length > 0 && inner.every(isLinter)
}

/** Whether all that a command starts are linters, formatters and type checkers, which list every error that they find. */
export async function runsOnlyLinters(command: string, project: ProjectFiles): Promise<boolean> {
  return (await resolveLaunches(command, project, '')).every(isLinter)
}

/** The programs that a command starts, also through package scripts, each to be run whatever becomes of the others. */
export async function splitIntoPrograms(command: string, project: ProjectFiles) {
  const launches = await resolveLaunches(command, project, '')
  return launches.map((launch) => (context: ExecContext) => runLaunch(launch, context))
}
