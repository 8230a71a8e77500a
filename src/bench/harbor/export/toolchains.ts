import { type Chain, checkCommandsOf } from '../../../plan/index.js'

export interface ImageToolchain {
  /** Debian's packages, by the program that shows that they are there. */
  packages: Record<string, string>
  /** Matches the path of a test or a manifest. */
  files: RegExp
  commands: RegExp
  /** The official image, where it is built on a Debian whose Node.js can run the grader. */
  image?: { name: string; usual: string; oldest: string; version: RegExp }
}

export const python: ImageToolchain = {
  packages: { pip3: 'python3 python3-venv python3-pip python-is-python3' },
  files: /\.py$|^pyproject\.toml$/,
  commands: /\b(python3?|pip3?|pytest|uv|poetry)\b/,
  image: { name: 'python', usual: '3.13', oldest: '3.9', version: /^Python (\d+\.\d+)/ },
}

export const node: ImageToolchain = {
  packages: { npm: 'npm' },
  files: /\.[cm]?[jt]sx?$|^package\.json$/,
  commands: /\b(np[mx]|pnpm|yarn|node)\b/,
  image: { name: 'node', usual: '22', oldest: '20', version: /^Node\.js v(\d+)/ },
}

/** Where a project uses several, the first gives the image. */
const toolchains: ImageToolchain[] = [
  {
    packages: { go: 'golang-go' },
    files: /_test\.go$|^go\.mod$/,
    commands: /\bgo (test|run|build|vet|mod)\b/,
    image: { name: 'golang', usual: '1', oldest: '1.24', version: /^go(\d+\.\d+)/ },
  },
  {
    packages: { cargo: 'cargo' },
    files: /\.rs$|^Cargo\.toml$/,
    commands: /\bcargo\b/,
    image: { name: 'rust', usual: '1', oldest: '1.89', version: /^rustc (\d+\.\d+)/ },
  },
  python,
  node,
  {
    packages: { mvn: 'maven', javac: 'default-jdk-headless' },
    files: /\.java$|^pom\.xml$/,
    commands: /\b(mvnw?|javac?)\b/,
  },
  // Debian's Gradle is too old for today's builds, so the project's wrapper has to fetch one.
  { packages: { javac: 'default-jdk-headless' }, files: /\.gradle(\.kts)?$/, commands: /\bgradlew?\b/ },
  { packages: { cmake: 'cmake', make: 'build-essential' }, files: /^CMakeLists\.txt$/, commands: /\b(cmake|ctest)\b/ },
  {
    packages: { ruby: 'ruby ruby-dev build-essential', bundle: 'ruby-bundler', rspec: 'ruby-rspec' },
    files: /\.rb$|^(Gemfile|Rakefile|\.rspec)$/,
    commands: /\b(ruby|rspec|rake|rails|bundle (exec|install))\b/,
  },
  {
    packages: { php: 'php-cli php-xml php-mbstring', composer: 'composer unzip', phpunit: 'phpunit' },
    files: /\.php$|^(composer\.json|phpunit\..*)$/,
    commands: /\b(php|phpunit|composer)\b/,
  },
  { packages: { make: 'build-essential' }, files: /^Makefile$/, commands: /\b(make|g?cc)\b/ },
]

/** Every command that the chain runs, as one text. */
export function allCommands(chain: Chain): string {
  const { setup, build, suite, always } = chain.settings
  const suites = Array.isArray(suite) ? suite.map(({ command }) => command) : []
  return [setup, build, ...suites, ...always, ...checkCommandsOf(chain.steps)].join('\n')
}

/** The toolchains that a chain's commands, its checks and the top of its start tree call for. */
export function detectToolchains(chain: Chain, startPaths: string[]): ImageToolchain[] {
  const script = allCommands(chain)
  const paths = [
    ...chain.steps.flatMap(({ files }) => files.map(({ to }) => to)),
    ...startPaths.filter((path) => !path.includes('/')),
  ]
  return toolchains.filter(({ files, commands }) => commands.test(script) || paths.some((path) => files.test(path)))
}

/** `mined` is what the toolchain that a chain was mined with said of its version. */
export function chooseBaseImage(used: ImageToolchain[], mined = ''): string {
  const images = used.flatMap(({ image }) => image ?? [])
  const image = images.find(({ version }) => version.test(mined)) ?? images[0]
  if (!image) return 'debian:trixie'
  const version = image.version.exec(mined)?.[1]
  const isTooOld = version && version.localeCompare(image.oldest, 'en', { numeric: true }) < 0
  return `${image.name}:${isTooOld ? image.oldest : (version ?? image.usual)}-trixie`
}
