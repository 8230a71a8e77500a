import { iniValue, isTable, type ProjectFiles, parseToml, valueAt } from '../../../runners/index.js'
import { typedCommand } from '../../../support/index.js'
import type { Ecosystem, SetupRecipe } from './recipe.js'

// A virtualenv that sees none of the machine's packages. Putting pip in it would take longer than all the rest.
const create = 'python3 -m venv --without-pip .venv'
const pip = 'python3 -m pip install --prefix .venv --ignore-installed'
/** Only pip 26 and later install by date. It goes beside the virtualenv's packages, since a system's Python may refuse it. */
const newerPip = { install: "python3 -m pip install --target .venv/pip 'pip>=26'", use: `PYTHONPATH=.venv/pip ${pip}` }
/** A graded tree has no history, so the build tools that take a version from git's tags have to be told one. */
const noTags = [
  'SETUPTOOLS_SCM_PRETEND_VERSION',
  'PBR_VERSION',
  'PDM_BUILD_SCM_VERSION',
  'POETRY_DYNAMIC_VERSIONING_BYPASS',
  'UV_DYNAMIC_VERSIONING_BYPASS',
].map((name) => `${name}=999.0.0`)
const listing =
  "from importlib import metadata\nfor each in metadata.distributions(): print(each.metadata['Name'] + '==' + each.version)"
/** tieoff drives pytest 7 and later. */
const earliest = '2022-11-01'

export const python: Ecosystem = {
  versions: `python --version; python -I -c ${typedCommand([listing])} | sort -u`,
  async recipes({ newest, oldest, command }) {
    const own = await readPackageName(newest.project)
    const runner = command.includes('pytest') ? ['pytest'] : []
    const [now, then] = await Promise.all([newest, oldest].map(({ project }) => readRequirements(project)))
    const union = (...lists: string[][]) => withoutRepeats(lists.flat()).filter((each) => nameOf(each) !== own)
    const former = await keepImported(oldest.project, [...(then?.needed ?? []), ...(then?.optional ?? [])])
    const wanted = union(now?.needed ?? [], now?.optional ?? [], former, runner)
    const bare = wanted.map((each) => (nameOf(each) === 'pytest' ? 'pytest>=7' : withoutVersion(each)))

    const recipe = (about: string, requirements: string[], { date = '', isInstalled = false } = {}): SetupRecipe => {
      // Some projects read their own metadata, or a module that their build generates. The install points at the tree.
      const last = isInstalled ? [`${noTags.join(' ')} ${pip} --no-deps -e .`] : []
      const install = (command: string, list: string[]) => (list.length > 0 ? [`${command} ${typedCommand(list)}`] : [])
      const until = [date.slice(0, 10), earliest].sort()[1]
      const first = date
        ? [newerPip.install, ...install(`${newerPip.use} --uploaded-prior-to ${until}`, requirements)]
        : install(pip, requirements)
      return {
        about,
        setup: [create, ...first, ...last].join(' && '),
        // A dependency may depend on the project itself, and that copy would hold the answers.
        pin(versions) {
          const others = versions.filter((each) => nameOf(each) !== own)
          return [create, ...install(`${pip} --no-deps`, others), ...last].join(' && ')
        },
      }
    }
    const dated = `the dependencies of ${oldest.date.slice(0, 10)}`
    return [
      recipe('the declared dependencies', wanted),
      recipe(dated, bare, { date: oldest.date }),
      recipe('the declared dependencies, and the project as an editable install', wanted, { isInstalled: true }),
      recipe(`${dated}, and the project as an editable install`, bare, { date: oldest.date, isInstalled: true }),
      recipe('the dependencies that are not optional', union(now?.needed ?? [], runner)),
    ]
  },
}

const requirementFile =
  /^((tests?\/)?requirements([-_]?(dev|tests?|testing))?|(dev|tests?)[-_]requirements|requirements\/(base|dev|tests?|testing))\.(txt|in)$/
const testGroup = /^(tests?|testing|dev|development)$/
/** Tools that no test imports, and that are slow to install. */
const unneededTools =
  /^(sphinx|furo|myst|mkdocs|pallets-sphinx|hatch|twine|tox|nox|pre-commit|ipython|jupyter|ruff|flake8|black$|isort|mypy$|pyright|pylint|pycodestyle|pydocstyle|docformatter|types-|pip$|pip-|wheel$|build$|bump|towncrier|coveralls|codecov|pytest-(mypy|pycodestyle|flake8|codspeed|sugar|randomly))/

export function nameOf(requirement: string): string {
  return (/^[\w.-]+/.exec(requirement)?.[0] ?? '').toLowerCase().replace(/[._]+/g, '-')
}

/** The condition after a semicolon, such as `python_version < "3.11"`. */
const markerOf = (requirement: string) => /;(.*)/.exec(requirement)?.[1]?.trim()

function withoutVersion(requirement: string): string {
  return requirement.replace(/^([^;]*?)\s*[<>=!~(][^;]*/, '$1')
}

/** The first of each package. One with a condition may not apply, so it stands for no other. */
function withoutRepeats(requirements: string[]): string[] {
  const covers = (earlier: string, later: string) =>
    nameOf(earlier) === nameOf(later) && [undefined, markerOf(later)].includes(markerOf(earlier))
  return requirements.filter((each, index) => !requirements.slice(0, index).some((earlier) => covers(earlier, each)))
}

async function readPackageName(project: ProjectFiles): Promise<string> {
  const toml = parseToml(await project.read('pyproject.toml'))
  const names = [
    valueAt(toml, ['project', 'name']),
    valueAt(toml, ['tool', 'poetry', 'name']),
    iniValue(await project.read('setup.cfg'), 'metadata', 'name'),
    /\bname\s*=\s*['"]([\w.-]+)/.exec((await project.read('setup.py')) ?? '')?.[1],
  ]
  return nameOf(String(names.find(Boolean) ?? '').trim())
}

/** What a project declares, read without running any of it: what it needs to run, and what its tests may need. */
export async function readRequirements(project: ProjectFiles): Promise<{ needed: string[]; optional: string[] }> {
  const [pyproject, cfg, tox, script = ''] = await Promise.all(
    ['pyproject.toml', 'setup.cfg', 'tox.ini', 'setup.py'].map(project.read),
  )
  const toml = parseToml(pyproject)
  const at = (path: string) => valueAt(toml, path.split('.'))
  const groupsAt = (path: string) =>
    Object.entries(isTable(at(path)) ? (at(path) as object) : {}).flatMap(([name, list]) =>
      testGroup.test(name) ? [list] : [],
    )
  const files = await Promise.all(project.files.filter((file) => requirementFile.test(file)).map(project.read))
  const inScript = (key: string) =>
    [...script.matchAll(new RegExp(`\\b(?:${key})['"]?\\s*[=:]\\s*\\[((?:[^\\][]|\\[[^\\]]*\\])*)\\]`, 'g'))].flatMap(
      ([, list = '']) => [...list.matchAll(/(['"])(.*?)\1/g)].map(([, , text]) => text),
    )
  const pytestIni = await Promise.all(['pytest.ini', '.pytest.ini'].map(project.read))
  const usesCoverage = /--cov\b/.test([pyproject, cfg, tox, ...pytestIni].join(' '))
  const needed = [
    at('project.dependencies'),
    at('tool.poetry.dependencies'),
    iniValue(cfg, 'options', 'install_requires'),
    inScript('install_requires'),
  ]
  const optional = [
    ...groupsAt('project.optional-dependencies'),
    ...groupsAt('dependency-groups'),
    ...groupsAt('tool.poetry.group').map((group) => valueAt(group, ['dependencies'])),
    at('tool.poetry.dev-dependencies'),
    at('tool.uv.dev-dependencies'),
    ...['test', 'tests', 'testing'].map((name) => iniValue(cfg, 'options.extras_require', name)),
    iniValue(tox, 'testenv', 'deps'),
    inScript('tests_require|tests?|testing'),
    ...files,
    usesCoverage ? 'pytest-cov' : '',
  ]
  return {
    needed: needed.flatMap(listOf),
    optional: optional.flatMap(listOf).filter((each) => !unneededTools.test(nameOf(each))),
  }
}

/** Requirements by name only: paths, addresses, options and tox's conditions are left out. */
function listOf(value: unknown): string[] {
  const items =
    typeof value === 'string' ? value.split('\n') : isTable(value) ? Object.keys(value) : [value ?? []].flat()
  return items
    .flatMap((item) => (typeof item === 'string' ? item.replace(/(^|\s)#.*|\s*\\$/g, '').trim() : []))
    .filter((item) => /^[a-z\d][\w.-]*(\[[\w, -]*\])?\s*([<>=!~(;].*)?$/i.test(item) && nameOf(item) !== 'python')
}

/** Those of the requirements that some module seems to import. Old lists are full of tools that no longer install. */
async function keepImported(project: ProjectFiles, requirements: string[]): Promise<string[]> {
  const files = project.files.filter((file) => file.endsWith('.py') && !/^(docs?\/|setup\.py)/.test(file))
  const texts = await Promise.all(files.map(project.read))
  const imports = texts.flatMap((text = '') => [...text.matchAll(/^\s*(?:import|from) (\w+)/gm)])
  const modules = new Set(imports.map(([, name = '']) => nameOf(name)))
  return requirements.filter((each) =>
    [nameOf(each), nameOf(each).replace(/^py(thon)?-?/, '')].some((name) => modules.has(name)),
  )
}
