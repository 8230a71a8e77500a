import { iniValue, isTable, type ProjectFiles, parseToml, valueAt } from '../../../runners/index.js'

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

export function withoutVersion(requirement: string): string {
  return requirement.replace(/^([^;]*?)\s*[<>=!~(][^;]*/, '$1')
}

/** The first of each package. One with a condition may not apply, so it stands for no other. */
export function withoutRepeats(requirements: string[]): string[] {
  const covers = (earlier: string, later: string) =>
    nameOf(earlier) === nameOf(later) && [undefined, markerOf(later)].includes(markerOf(earlier))
  return requirements.filter((each, index) => !requirements.slice(0, index).some((earlier) => covers(earlier, each)))
}

export async function readPackageName(project: ProjectFiles): Promise<string> {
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
export async function keepImported(project: ProjectFiles, requirements: string[]): Promise<string[]> {
  const texts = await Promise.all(
    project.files.filter((file) => file.endsWith('.py') && !/^(docs?\/|setup\.py)/.test(file)).map(project.read),
  )
  const modules = new Set(
    texts.flatMap((text = '') =>
      [...text.matchAll(/^\s*(?:import|from) (\w+)/gm)].map(([, name = '']) => nameOf(name)),
    ),
  )
  return requirements.filter((each) =>
    [nameOf(each), nameOf(each).replace(/^py(thon)?-?/, '')].some((name) => modules.has(name)),
  )
}
