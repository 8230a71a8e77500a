import { typedCommand } from '../../../support/index.js'
import {
  keepImported,
  nameOf,
  readPackageName,
  readRequirements,
  withoutRepeats,
  withoutVersion,
} from './python-requirements.js'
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
