import { typedCommand } from '../../support/index.js'
import { lineOf, writeCommand } from '../ci/commands.js'
import { valuesOf } from '../common/arguments.js'
import { joinPath } from '../files/paths.js'
import { parseToml, type TomlTable } from '../files/toml.js'
import type { CommandDetector, DetectionHints, ProjectFiles } from '../runner.js'
import { detectManagedInstall, type PythonInstall } from './detect-install.js'
import { extraOf, groupOf, keysAt, mentions, poetryGroupOf, testGroups, textsAt } from './pyproject.js'

const lintCommand =
  /^(ruff check|flake8|mypy|(ruff format|black|isort)(?=.* --(check|diff)))(?!.* --(exit-zero|version|install-types))/
const requirementFile =
  /^(requirements([-_.](dev|tests?|testing))?|(dev|tests?)[-_]requirements|requirements\/(base|common|dev|development|local|tests?|testing))\.txt$/
/** Tools for docs and releases, which are slow to install and which tests seldom import. */
const unneededTools = /^(sphinx|furo|myst|mkdocs|hatch(?!\w)|twine|tox|nox|pre-commit|ipython|jupyter)/i

export const pythonDetector: CommandDetector = {
  manifests: ['pyproject.toml', 'setup.py', 'requirements.txt', 'manage.py', 'pytest.ini'],
  standsAlone: ({ files }) => files.includes('uv.lock') || files.includes('poetry.lock'),
  async commands(folder, hints) {
    const project = parseToml(await folder.read('pyproject.toml')) ?? {}
    const { setup, provided } =
      (await detectManagedInstall(folder, project, hints)) ?? (await detectPipInstall(folder, project, hints))
    // A linter's settings do not say which folders are kept clean. CI's own command does.
    const checks = new Map<string, string>()
    for (const each of hints.ci.filter(({ isPlain }) => isPlain)) {
      const command = { ...each, words: each.words[1] === '-m' ? each.words.slice(2) : each.words }
      const kind = lintCommand.exec(lineOf(command))?.[1]
      const key = `${kind} in ${command.dir}`
      if (kind && mentions(provided, command.words[0] ?? '') && !checks.has(key)) checks.set(key, writeCommand(command))
    }
    return { setup, always: setup ? [...checks.values()] : [] }
  },
}

async function detectPipInstall(
  folder: ProjectFiles,
  project: TomlTable,
  hints: DetectionHints,
): Promise<PythonInstall> {
  const asked = hints.ci
    .filter((each) => each.dir === '' && /\bpip3? install /.test(lineOf(each)))
    .flatMap(({ words }) => words)
  const ofCi = valuesOf(asked, '-r').map((file) => joinPath(file))
  const files = folder.files.filter(
    (file) => requirementFile.test(file) || (ofCi.includes(file) && !/doc|prod|release|publish/.test(file)),
  )
  const declared = keysAt(project, ['project', 'optional-dependencies'])
  const group = [...testGroups, 'dev'].map((name) => groupOf(project, name)).find((list) => list.length > 0) ?? []
  const usual = [...testGroups, ...(group.length === 0 ? ['dev'] : [])].find((name) => declared.includes(name))
  const named = asked.flatMap((word) => /^\.\[([\w, -]+)\]$/.exec(word)?.[1]?.split(/, */) ?? [])
  const extras = [...new Set([usual ?? [], named.filter((name) => !/doc/.test(name))].flat())]
  const isPackage = 'build-system' in project || folder.files.includes('setup.py')
  const ofExtras = extras.flatMap((name) => extraOf(project, name))
  const direct = isPackage ? [] : [...textsAt(project, ['project', 'dependencies']), ...ofExtras]
  const ofPoetry = ['dev', ...testGroups].flatMap((name) => poetryGroupOf(project, name))
  const listed = [...direct, ...[...group, ...ofPoetry].filter((name) => !unneededTools.test(name))]
  const provided = [...listed, ...ofExtras, ...(await Promise.all(files.map((file) => folder.read(file))))].join('\n')
  const words = [
    ...(isPackage ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : []),
    ...files.flatMap((file) => ['-r', file]),
    ...listed,
    ...(hints.runners.includes('pytest') && !mentions(provided, 'pytest') ? ['pytest'] : []),
  ]
  const command = typedCommand(['pip', 'install', ...words.map((word) => word.replaceAll("'", '"'))])
  return { setup: words.length > 0 ? command : undefined, provided }
}
