import { parsePackageJson, stringEntries } from '../../../runners/index.js'
import { typedCommand } from '../../../support/index.js'
import type { Ecosystem, SetupRecipe } from './recipe.js'

/** Tools that no test imports, and that are slow to install. */
const unneededTools =
  /eslint|prettier|^(xo|standard|neostandard|tsd|tslint|oxlint|oxfmt|husky|lint-staged|pre-commit|unbuild|obuild|tsup|tsdown|automd|changelogen|standard-version|np|typedoc|karma.*|size-limit|coveralls|codecov|semantic-release)$|^@(size-limit|biomejs|commitlint|changesets|semantic-release|arethetypeswrong|vitest\/(coverage|ui)|npmcli\/template|typescript\/native)/
const listing = `const { existsSync, readFileSync } = require('fs')
const file = 'node_modules/.package-lock.json'
const { packages } = existsSync(file) ? JSON.parse(readFileSync(file)) : { packages: {} }
for (const [path, { version }] of Object.entries(packages)) console.log(path.slice(13) + '@' + version)`
const dependencyKeys = ['peerDependencies', 'devDependencies', 'dependencies']
const dayAfter = (time: number) => new Date(time + 86_400_000).toISOString().slice(0, 10)

export const javascript: Ecosystem = {
  versions: `echo Node.js $(node --version); node -e ${typedCommand([listing])}`,
  async recipes({ newest, oldest }) {
    const [now = {}, then = {}] = await Promise.all(
      [newest, oldest].map(async ({ project }) => parsePackageJson(await project.read('package.json'))),
    )
    const { files } = newest.project
    const isPnpmWorkspace = files.includes('pnpm-workspace.yaml') && files.some((file) => file.startsWith('packages/'))
    if (now.workspaces || isPnpmWorkspace) return []
    const declared = (...manifests: (typeof now)[]) => {
      const all = manifests.flatMap((each) => dependencyKeys.flatMap((key) => [...stringEntries(each[key])]))
      const isInRegistry = (range: string) => /^(npm:|[^:/]*$)/.test(range)
      return [...new Map(all)].filter(
        ([name, range]) => !unneededTools.test(name) && name !== now.name && isInRegistry(range),
      )
    }

    const [first, last] = [oldest.date.slice(0, 10), dayAfter(Date.parse(newest.date))]
    const loosen = (range: string) => (range.startsWith('npm:') ? range : '*')
    const loosened = declared(then).map(([name, range]): [string, string] => [name, loosen(range)])
    return [
      recipe('the declared dependencies', declared(then, now)),
      // A range such as `latest` has since come to mean something that the project never saw.
      recipe(`the declared dependencies, as of ${last}`, declared(then, now), last),
      recipe(`the dependencies of ${first}`, loosened, first),
    ]
  },
}

function recipe(about: string, packages: [name: string, range: string][], date?: string): SetupRecipe {
  /** Each package at the installed version that `versions` gives, or else at its declared range. */
  const specsAt = (versions: string[]) =>
    packages.map(([name, range]) => {
      const installed = versions.find((each) => each.replace(/@[^@]*$/, '') === name)
      return installed && !range.startsWith('npm:') ? installed : `${name}@${range}`
    })
  // The date pins the indirect dependencies, some of which differ from one system to another.
  const pin = (versions: string[]) => installCommand(specsAt(versions), date ?? dayAfter(Date.now()))
  return { about, setup: installCommand(specsAt([]), date), pin }
}

/** Installs away from package.json, so that npm takes what is named here and nothing else. */
function installCommand(specs: string[], before?: string): string | undefined {
  if (specs.length === 0) return undefined
  const flags = '--prefix .dependencies --legacy-peer-deps --ignore-scripts --no-audit --no-fund'
  const install = `npm install ${flags}${before ? ` --before ${before}` : ''} ${typedCommand(specs)}`
  return `${install} && mv .dependencies/node_modules . && rm -r .dependencies`
}
