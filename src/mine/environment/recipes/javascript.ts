import { parsePackageJson, stringEntries } from '../../../runners/index.js'
import { type Ecosystem, type SetupRecipe, shellWords } from './recipe.js'

/** Tools that no test imports, and that are slow to install. */
const unneededTools =
  /eslint|prettier|^(xo|standard|neostandard|tsd|tslint|oxlint|oxfmt|husky|lint-staged|pre-commit|unbuild|obuild|tsup|tsdown|automd|changelogen|standard-version|np|typedoc|karma.*|size-limit|coveralls|codecov|semantic-release)$|^@(size-limit|biomejs|commitlint|changesets|semantic-release|arethetypeswrong|vitest\/(coverage|ui)|npmcli\/template|typescript\/native)/
const listing = `const { existsSync, readFileSync } = require('fs')
const file = 'node_modules/.package-lock.json'
const { packages } = existsSync(file) ? JSON.parse(readFileSync(file)) : { packages: {} }
for (const [path, { version }] of Object.entries(packages)) console.log(path.slice(13) + '@' + version)`
const dayAfter = (time: number) => new Date(time + 86_400_000).toISOString().slice(0, 10)

export const javascript: Ecosystem = {
  versions: `echo Node.js $(node --version); node -e ${shellWords([listing])}`,
  async recipes({ newest, oldest }) {
    const [now = {}, then = {}] = await Promise.all(
      [newest, oldest].map(async ({ project }) => parsePackageJson(await project.read('package.json'))),
    )
    if (
      now.workspaces ||
      (newest.project.files.includes('pnpm-workspace.yaml') &&
        newest.project.files.some((file) => file.startsWith('packages/')))
    )
      return []
    const declared = (...manifests: (typeof now)[]) =>
      [
        ...new Map(
          manifests.flatMap((each) =>
            ['peerDependencies', 'devDependencies', 'dependencies'].flatMap((key) => [...stringEntries(each[key])]),
          ),
        ),
      ].filter(([name, range]) => !unneededTools.test(name) && name !== now.name && /^(npm:|[^:/]*$)/.test(range))

    const recipe = (about: string, packages: [string, string][], date?: string): SetupRecipe => {
      const flags = `--prefix .dependencies --legacy-peer-deps --ignore-scripts --no-audit --no-fund`
      // Away from package.json, so that npm installs what is named here and nothing else.
      const install = (specs: string[], before?: string) =>
        specs.length === 0
          ? undefined
          : `npm install ${flags}${before ? ` --before ${before}` : ''} ${shellWords(specs)} && mv .dependencies/node_modules . && rm -r .dependencies`
      return {
        about,
        setup: install(
          packages.map(([name, range]) => `${name}@${range}`),
          date,
        ),
        // The date holds the indirect dependencies, some of which differ from one system to another.
        pin: (versions) =>
          install(
            packages.map(
              ([name, range]) =>
                (range.startsWith('npm:')
                  ? undefined
                  : versions.find((each) => each.replace(/@[^@]*$/, '') === name)) ?? `${name}@${range}`,
            ),
            date ?? dayAfter(Date.now()),
          ),
      }
    }
    const [first, last] = [oldest.date.slice(0, 10), dayAfter(Date.parse(newest.date))]
    const loosened = declared(then).map(([name, range]): [string, string] => [
      name,
      range.startsWith('npm:') ? range : '*',
    ])
    return [
      recipe('the declared dependencies', declared(then, now)),
      // A range such as `latest` has since come to mean something that the project never saw.
      recipe(`the declared dependencies, as of ${last}`, declared(then, now), last),
      recipe(`the dependencies of ${first}`, loosened, first),
    ]
  },
}
