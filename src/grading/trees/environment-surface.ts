import picomatch from 'picomatch'
import { mixedToml, type Surface } from '../../runners/index.js'

const files = ['**/go.mod', '**/go.sum', '**/pom.xml']
const cargoKeys = [
  ...['dependencies', 'dev-dependencies', 'build-dependencies', 'target', 'features'],
  ...['package.edition', 'workspace.dependencies'],
]

/** Where the toolchain reads its dependencies from the tree. Steps that bring their own tests bring these too. */
export const environmentSurface: Surface = {
  tests: files,
  settings: [],
  mixed: [mixedToml('**/Cargo.toml', () => cargoKeys.map((key) => key.split('.')))],
}

export const isEnvironmentFile: (path: string) => boolean = picomatch(files, { dot: true })
