import { typedCommand } from '../../support/index.js'
import { lineOf } from '../ci/commands.js'
import { valuesOf } from '../common/arguments.js'
import { joinPath } from '../files/paths.js'
import { parseToml, type TomlTable, valueAt } from '../files/toml.js'
import type { CiCommand, DetectionHints, ProjectFiles } from '../runner.js'
import { extraOf, groupOf, keysAt, mentions, poetryGroupOf, testGroups, textsAt } from './pyproject.js'
import { findUvMembers } from './uv-workspace.js'

export interface PythonInstall {
  setup?: string
  /** The requirements that it installs. */
  provided: string
}

/** The install of a folder that uv or Poetry manages. */
export async function detectManagedInstall(folder: ProjectFiles, project: TomlTable, hints: DetectionHints) {
  const has = (...path: string[]) => valueAt(project, ['tool', ...path]) !== undefined
  const callsPoetry = hints.ci.some(({ words }) => words[0] === 'poetry')
  const hasPoetryLock = folder.files.includes('poetry.lock')
  if ((folder.files.includes('uv.lock') && !(hasPoetryLock && callsPoetry)) || has('uv', 'workspace'))
    return detectUv(folder, project, hints)
  // Without a lock file, pip does as well wherever it can install the project.
  const needsPoetry = has('poetry', 'dependencies') && (!('build-system' in project) || has('poetry', 'package-mode'))
  return hasPoetryLock || needsPoetry ? detectPoetry(folder, project, hints) : undefined
}

/** A tool that is not installed gets a virtualenv of its own, so that its dependencies and the project's stay apart. */
function withTool(tool: string, isInstalled: boolean, command: (program: string) => string): string {
  const home = `"$VIRTUAL_ENV/${tool}"`
  if (isInstalled) return command(tool)
  return `python3 -m venv ${home} && ${home}/bin/pip install -q ${tool} && ${command(`${home}/bin/${tool}`)}`
}

const argumentsOf = (ci: CiCommand[], call: RegExp) => ci.flatMap((each) => (call.test(lineOf(each)) ? each.words : []))
const namesAfter = (words: string[], ...options: string[]) =>
  options.flatMap((option) => valuesOf(words, option)).flatMap((value) => value.split(/[ ,]+/))
/** Groups that CI installs for other jobs than the tests. */
const isForTests = (name: string) => !/doc|release|publish|build|deploy|bench|github/.test(name)

async function detectUv(folder: ProjectFiles, top: TomlTable, hints: DetectionHints): Promise<PythonInstall> {
  const files = (await findUvMembers(folder)).map((member) => joinPath(member, 'pyproject.toml'))
  const projects = [top, ...(await Promise.all(files.map(async (file) => parseToml(await folder.read(file)) ?? {})))]
  const inAll = (read: (project: TomlTable) => string[]) => [...new Set(projects.flatMap(read))]
  const asked = argumentsOf(hints.ci, /^uv sync\b/)
  const allGroups = inAll((project) => keysAt(project, ['dependency-groups']))
  const allExtras = inAll((project) => keysAt(project, ['project', 'optional-dependencies']))
  const byDefault = ['dev', ...textsAt(top, ['tool', 'uv', 'default-groups'])]
  const choose = (all: string[], kind: string, usual: string[]) =>
    all.filter(
      (name) =>
        isForTests(name) &&
        (asked.includes(`--all-${kind}s`) || [...usual, ...namesAfter(asked, `--${kind}`)].includes(name)),
    )
  const groups = choose(allGroups, 'group', testGroups).filter((name) => !byDefault.includes(name))
  const extras = choose(allExtras, 'extra', [...testGroups, ...(allGroups.includes('dev') ? [] : ['dev'])])
  const list = () =>
    inAll((project) => [
      ...textsAt(project, ['project', 'dependencies']),
      ...textsAt(project, ['tool', 'uv', 'dev-dependencies']),
      ...[...byDefault, ...groups].flatMap((name) => groupOf(project, name)),
      ...extras.flatMap((name) => extraOf(project, name)),
    ]).join('\n')
  const hasPytest = (requirements: string[]) => requirements.some((name) => /^pytest\b/.test(name))
  const lacksPytest = () => hints.runners.includes('pytest') && !hasPytest(list().split('\n'))
  if (lacksPytest())
    groups.push(...allGroups.filter((name) => hasPytest(inAll((each) => groupOf(each, name)))).slice(0, 1))
  if (lacksPytest())
    extras.push(...allExtras.filter((name) => hasPytest(inAll((each) => extraOf(each, name)))).slice(0, 1))
  // uv refuses extras or groups that the project declares to be in conflict.
  const conflicts = JSON.stringify(valueAt(top, ['tool', 'uv', 'conflicts']) ?? '')
  const [, ...refused] = [...groups, ...extras].filter((name) => conflicts.includes(`"${name}"`))
  const options = (option: string, names: string[]) =>
    names.flatMap((name) => (refused.includes(name) ? [] : [option, name]))
  const words = [
    'sync',
    ...(folder.files.includes('uv.lock') ? ['--frozen'] : []),
    ...(files.length > 0 ? ['--all-packages'] : []),
    // Commands find a virtualenv only at the top of the tree, and other folders may install into that one too.
    ...(hints.dir ? ['--inexact'] : []),
    ...options('--group', groups),
    ...options('--extra', extras),
  ]
  const virtualenv = `${hints.dir.replace(/[^/]+/g, '..')}/.venv`
  const place = hints.dir ? `UV_PROJECT_ENVIRONMENT=${virtualenv} ` : ''
  const python = hints.dir ? virtualenv : '.venv'
  const setup = withTool('uv', hints.isInstalled('uv'), (uv) =>
    [`${place}${uv} ${typedCommand(words)}`, ...(lacksPytest() ? [`${uv} pip install -p ${python} pytest`] : [])].join(
      ' && ',
    ),
  )
  return { setup, provided: list() }
}

function detectPoetry(folder: ProjectFiles, project: TomlTable, hints: DetectionHints): PythonInstall {
  const poetry = valueAt(project, ['tool', 'poetry'])
  const asked = argumentsOf(hints.ci, /^poetry (install|sync)\b/)
  const allGroups = ['dev', ...keysAt(poetry, ['group']), ...keysAt(project, ['dependency-groups'])]
  const isOptional = (name: string) => valueAt(poetry, ['group', name, 'optional']) === true
  const wanted = [...testGroups, 'dev', ...namesAfter(asked, '--with', '--extras', '-E').filter(isForTests)]
  const groups = [...new Set(allGroups)].filter((name) => !isOptional(name) || wanted.includes(name))
  const allExtras = [...keysAt(poetry, ['extras']), ...keysAt(project, ['project', 'optional-dependencies'])]
  const extras = allExtras.filter(
    (name) => wanted.includes(name) || (asked.includes('--all-extras') && isForTests(name)),
  )
  const name = String(valueAt(poetry, ['name']) ?? valueAt(project, ['project', 'name'])).replace(/[-.]/g, '_')
  const isPackage =
    valueAt(poetry, ['packages']) !== undefined ||
    folder.files.some((file) => file.replace(/^src\//, '').replace(/\.py$|\/.*/, '') === name.toLowerCase())
  const words = [
    'install',
    // Poetry 2 fails on an application that has no package of its own name.
    ...(isPackage && !asked.includes('--no-root') ? [] : ['--no-root']),
    ...groups.filter(isOptional).flatMap((group) => ['--with', group]),
    ...extras.flatMap((extra) => ['--extras', extra]),
  ]
  const provided = [
    ...keysAt(poetry, ['dependencies']),
    ...textsAt(project, ['project', 'dependencies']),
    ...groups.flatMap((group) => [...poetryGroupOf(project, group), ...groupOf(project, group)]),
    ...extras.flatMap((extra) => extraOf(project, extra)),
  ].join('\n')
  const setup = withTool('poetry', hints.isInstalled('poetry'), (program) => `${program} ${typedCommand(words)}`)
  const lacksPytest = hints.runners.includes('pytest') && !mentions(provided, 'pytest[\\w-]*')
  return { setup: lacksPytest ? `${setup} && pip install pytest` : setup, provided }
}
