import { copyFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { outputOf } from '../../sandbox/index.js'
import { assetPath } from '../../support/index.js'
import { splitOptions, valuesOf } from '../common/arguments.js'
import { declareRunner } from '../common/declare-runner.js'
import { hasNetwork } from '../common/exec.js'
import { commandProblem } from '../common/reports.js'
import { escapeGlob } from '../files/paths.js'
import { readRegularFile } from '../files/read.js'
import { junitHooks } from '../maven/maven.js'
import { findFiles } from '../maven/run-maven.js'
import { readSource, worstOfEach } from '../maven/surefire-reports.js'
import type { DetectionHints, FolderCommands, ProjectFiles } from '../runner.js'
import { gradleFiles, gradleLogic } from './build-files.js'
import { readTaskResults } from './results.js'

const manifests = ['settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts']
const takesValue =
  /^(-[DPIxg]|--(tests|exclude-task|init-script|(project|system)-prop|console|max-workers|warning-mode))$/
const overridden =
  /^(-[qwidtmsS]|--(quiet|warn|info|debug|continuous|dry-run|scan|fail-fast|console.*|warning-mode.*|(full-)?stacktrace|(no-)?(daemon|build-cache|configuration-cache)|continue|offline|rerun-tasks|refresh-dependencies))$/
const runsTests = /(^|:)(?!assemble|checkstyle|pmd|spotbugs|detekt|lint)(test|\w+Tests?|check)$/
const filter = /\b(in|ex)clude(Tags|Categories|Groups|Test|TestsMatching|Patterns)\b/
/** With these, the build is not the one in the folder. */
const movesProject = /^(-[pbc]|--(project-dir|build-file|settings-file))/
const forced = [
  ...['--no-daemon', '-Pkotlin.compiler.execution.strategy=in-process', '--quiet', '--console=plain', '--continue'],
  ...['--rerun-tasks', '--no-build-cache', '-Dorg.gradle.configuration-cache=false', '--warning-mode=none'],
]
// The wrapper cannot start until it has downloaded its Gradle.
const start =
  'if [ -f gradlew ] && sh gradlew --version >/dev/null 2>&1; then exec sh gradlew "$@"; fi; exec gradle "$@"'

/** Listing checksums makes Gradle download every configuration's files. It compiles nothing, so it outlasts edits to source. */
export const fetchArguments = '--no-daemon --write-verification-metadata sha256 --dry-run test'

const testSet = '{test,test[A-Z]*,*Test,*Tests,it}'
const canRun = (file: string) => /\.(java|kt|groovy|scala)$/.test(file)
const sourceSetOf = (file: string) => /(?:^|\/)src\/(test|\w+Tests?)\/(?!resources\/)/.exec(file)?.[1]
const isTestFile = (file: string) =>
  canRun(file) &&
  !/^(buildSrc|build-logic)\//.test(file) &&
  (sourceSetOf(file) !== undefined || /^tests?\//.test(file)) &&
  /\/(Test[A-Z]\w*|\w*(Tests?|TestCase|IT|Spec))\.\w+$/.test(file)

export const gradle = declareRunner({
  name: 'Gradle',
  language: 'java',
  manifests,
  detector: { manifests, standsAlone: () => false, commands: detectCommands },
  versionCommand: ['gradle', '--version'],
  defaultCommand: './gradlew test',
  commandFor: ({ files }) => (files.includes('gradlew') ? './gradlew test' : 'gradle test'),
  isolation: 'none',
  installAdvice: `Gradle does not start. Install it and a JDK, or have the wrapper fetch it: \`setup: ./gradlew ${fetchArguments}\``,
  detect: async ({ files }) => manifests.some((name) => files.includes(name)) && files.some(isTestFile),
  recognise([program = '', ...args]) {
    if (!/^gradlew?$/.test(program.replace(/^\.\/|^\/.*\//, '')) || args.some((arg) => movesProject.test(arg))) return
    if (valuesOf(args, '-x', '--exclude-task').some((task) => /(^|:)(test|check)$/.test(task))) return
    return splitOptions(args, takesValue).words.some((word) => runsTests.test(word)) ? args : undefined
  },
  async surface({ files }, { args }) {
    const named = valuesOf(args, '-I', '--init-script').map((file) => escapeGlob(posix.normalize(file)))
    // The project's classes come before JUnit's on the class path.
    const libraries = ['org/junit', 'org/testng', 'org/assertj', 'org/hamcrest', 'kotlin/test']
    const foreign = libraries.filter((folder) => !files.some((file) => file.includes(`/${folder}/`)))
    return {
      tests: [`**/src/${testSet}/**`, '{test,tests}/**'],
      settings: [gradleLogic, ...junitHooks, ...named, ...foreign.map((folder) => `**/src/*/*/${folder}/**`)],
      mixed: gradleFiles,
    }
  },
  canRun,
  isTestFile,
  async command({ context, args, files, reports }) {
    const found = await findFiles(context, '*.java', '*.kt', '*.groovy', '*.scala')
    const mayHoldTests = (file: string) => files.includes(file) || !/(^|\/)src\/main\/|^([^/]+\/)?build\//.test(file)
    const sources = await Promise.all(found.filter(mayHoldTests).map((file) => readSource(context, [], file)))
    const classes = sources.filter(({ file }) => files.includes(file)).flatMap((source) => source.classes)
    const script = join(context.scratch, 'report.gradle')
    copyFileSync(assetPath('runners/gradle/report.gradle'), script)
    const own = [
      ...['--init-script', script, `-Dtieoff.reports=${reports}`, `-Dtieoff.classes=${[...new Set(classes)].join()}`],
      // What the tree says of earlier builds is not read.
      ...['--project-cache-dir', `${reports}-cache`, ...(hasNetwork(context) ? [] : ['--offline'])],
    ]
    return {
      argv: ['sh', '-c', start, 'gradle', ...forced, ...own, ...chooseTasks(args, files)],
      read: async (path) => readTaskResults(path, context.root, sources),
    }
  },
  async filtersTests(context, args) {
    const scripts = await findFiles(context, '*.gradle', '*.gradle.kts')
    const texts = await Promise.all(scripts.map((file) => readRegularFile(join(context.root, file))))
    return args.some((arg) => arg.startsWith('--tests')) || texts.some((text = '') => filter.test(text))
  },
  async amend({ tests, problems }, { context }, exit) {
    const advice = outputOf(exit).includes('offline mode')
      ? ` Fetch what it lacks: \`setup: gradle ${fetchArguments}\``
      : ''
    const stderr = exit.stderr.replace(/^(\* Try:\n(>.*\n)*|BUILD FAILED.*)/gm, '')
    const failure = exit.code === 0 ? [] : [commandProblem(`Gradle failed.${advice}`, { ...exit, stderr }, context)]
    return { tests: worstOfEach(tests), problems: [...problems, ...failure] }
  },
})

/** The project's own tasks, or for some files, the tasks that are named after their source sets. */
function chooseTasks(args: string[], files: string[]): string[] {
  const { words, optionsUnlike } = splitOptions(args, takesValue)
  if (files.length === 0) return words.length > 0 ? args.filter((_, at) => !isOverridden(args, at)) : ['test']
  const tasks = new Set(files.map((file) => sourceSetOf(file)?.replace(/^commonTest$/, 'jvmTest') ?? 'test'))
  return [...optionsUnlike(overridden, /^--tests/), ...tasks]
}

/** A task's own options must stay behind it, so the arguments keep their order. */
function isOverridden(args: string[], at: number): boolean {
  const before = args[at - 1] ?? ''
  return overridden.test(takesValue.test(before) ? before : (args[at] ?? ''))
}

async function detectCommands({ files }: ProjectFiles, { isInstalled }: DetectionHints): Promise<FolderCommands> {
  if (files.includes('pom.xml')) return { always: [] }
  const hasWrapper = ['gradlew', 'gradle/wrapper/gradle-wrapper.jar'].every((file) => files.includes(file))
  const either = '$(sh gradlew --version >/dev/null && echo sh gradlew || echo gradle)'
  const program = !hasWrapper ? 'gradle' : isInstalled('gradle') ? either : 'sh gradlew'
  return { setup: `${program} ${fetchArguments}`, always: [] }
}
