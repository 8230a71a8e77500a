import { typedCommand } from '../../support/index.js'
import { isTable, parseToml, type TomlTable, valueAt } from '../files/toml.js'
import type { CommandDetector, ProjectFiles } from '../runner.js'

const linters = ['ruff', 'flake8', 'mypy', 'black', 'isort']
const lintCommand =
  /(?:^|run: |\brun (?:--\S+ (?:\w+ )??)*|-m )((?:ruff check|flake8|mypy|(?:ruff format|black|isort)(?=.* --check))(?: [\w./=, -]*)?)$/
const requirementFile =
  /^(requirements([-_](dev|tests?|testing))?|(dev|tests?)[-_]requirements|requirements\/(base|dev|tests?|testing))\.txt$/
/** Tools for docs and releases, which are slow to install and which tests seldom import. */
const unneededTools = /^(sphinx|furo|myst|mkdocs|hatch(?!\w)|twine|tox|nox|pre-commit|ipython|jupyter)/i
const testGroups = ['test', 'tests', 'testing']
const mentions = (text: string, name: string) => new RegExp(`(^|[\\s'"])${name}(?![\\w-])`, 'im').test(text)

export const pythonDetector: CommandDetector = {
  manifests: ['pyproject.toml', 'setup.py', 'requirements.txt', 'manage.py', 'pytest.ini'],
  standsAlone: () => false,
  async commands(folder, { runners, ci, isInstalled }) {
    const project = parseToml(await folder.read('pyproject.toml')) ?? {}
    const dev = groupOf(project, 'dev').join('\n')
    const usesUv =
      folder.files.includes('uv.lock') && isInstalled('uv') && (!runners.includes('pytest') || mentions(dev, 'pytest'))
    const usesPoetry = folder.files.includes('poetry.lock') && isInstalled('poetry')
    const { setup, provided } = usesUv
      ? { setup: 'uv sync --frozen', provided: dev }
      : usesPoetry
        ? { setup: 'poetry install', provided: poetryPackages(project).join('\n') }
        : await detectPipSetup(folder, project, runners.includes('pytest'))
    // A linter's settings do not say which folders are kept clean. CI's own command does.
    const lints = ci.flatMap((line) => lintCommand.exec(line)?.[1] ?? []).filter((line) => !line.includes('--fix'))
    const checks = linters
      .filter((name) => mentions(provided, name))
      .flatMap((name) => lints.find((line) => line.startsWith(name)) ?? [])
    return { setup, always: setup ? checks : [] }
  },
}

async function detectPipSetup(folder: ProjectFiles, project: TomlTable, usesPytest: boolean) {
  const files = folder.files.filter((file) => requirementFile.test(file))
  const extras = valueAt(project, ['project', 'optional-dependencies'])
  const hasExtra = (name: string) => valueAt(extras, [name]) !== undefined
  const group = [...testGroups, 'dev'].map((name) => groupOf(project, name)).find((list) => list.length > 0) ?? []
  const extra = testGroups.find(hasExtra) ?? (group.length === 0 && hasExtra('dev') ? 'dev' : undefined)
  const isPackage = 'build-system' in project || folder.files.includes('setup.py')
  const ofExtra = textsOf(valueAt(extras, [extra ?? '']))
  const direct = isPackage ? [] : [...textsOf(valueAt(project, ['project', 'dependencies'])), ...ofExtra]
  const listed = [...direct, ...[...group, ...poetryPackages(project)].filter((name) => !unneededTools.test(name))]
  const provided = [...listed, ...ofExtra, ...(await Promise.all(files.map((file) => folder.read(file))))].join('\n')
  const lock = parseToml((await folder.read('uv.lock')) ?? (await folder.read('poetry.lock')))?.package
  // A newer linter than the project's own finds new faults in old code.
  const pinned = (requirement: string) => {
    const name = linters.find((linter) => mentions(requirement, linter))
    const entry = name && Array.isArray(lock) ? lock.find((each) => valueAt(each, ['name']) === name) : undefined
    return entry ? `${name}==${valueAt(entry, ['version'])}` : requirement
  }
  const words = [
    ...(isPackage ? ['-e', extra ? `.[${extra}]` : '.'] : []),
    ...files.flatMap((file) => ['-r', file]),
    ...listed.map(pinned),
    ...(usesPytest && !mentions(provided, 'pytest') ? ['pytest'] : []),
  ]
  const command = typedCommand(['pip', 'install', ...words.map((word) => word.replaceAll("'", '"'))])
  return { setup: words.length > 0 ? command : undefined, provided }
}

function textsOf(list: unknown): string[] {
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : []
}

/** Spelt out, since `pip install --group` needs a recent pip. */
function groupOf(project: TomlTable, name: string, seen: string[] = []): string[] {
  const list = seen.includes(name) ? [] : valueAt(project, ['dependency-groups', name])
  return (Array.isArray(list) ? list : []).flatMap((item) =>
    typeof item === 'string' ? item : groupOf(project, String(valueAt(item, ['include-group'])), [...seen, name]),
  )
}

function poetryPackages(project: TomlTable): string[] {
  const paths = [['dev-dependencies'], ...['dev', ...testGroups].map((name) => ['group', name, 'dependencies'])]
  const tables = paths.map((path) => valueAt(project, ['tool', 'poetry', ...path]))
  return tables.filter(isTable).flatMap((table) => Object.keys(table))
}
