import { join } from 'node:path'
import { splitOptions, valuesOf } from '../common/arguments.js'
import { declareRunner } from '../common/declare-runner.js'
import { escapeGlob, joinPath } from '../files/paths.js'
import { someFileMatches } from '../files/read.js'
import type { ProjectFiles, RunnerInvocation, Surface } from '../runner.js'
import {
  bundleExec,
  bundler,
  gemfiles,
  inBundle,
  placeReporters,
  rubySurface,
  separateProblems,
  withoutLaunchers,
} from './language.js'
import { prepareRailsDatabase } from './rails.js'

const takesValue =
  /^(-[IrOfoPeEt]|--(require|options|order|seed|format|out|deprecation-out|(exclude-)?pattern|example(-matches)?|tag|default-path|(failure|error)-exit-code|drb-port))$/
const overridden = /^(-[fon]|--(format|out|next-failure|only-failures|fail-fast|dry-run)\b)/
const selects = /^(-[PeEt]|--((exclude-)?pattern|example|tag))/

const isTestFile = (file: string) => file.endsWith('_spec.rb') && !/^vendor\//.test(file)

export const rspec = declareRunner({
  name: 'RSpec',
  language: 'ruby',
  manifests: gemfiles,
  detector: bundler,
  versionCommand: ['rspec', '--version'],
  defaultCommand: 'bundle exec rspec',
  commandFor: (project) => inBundle(project, 'rspec'),
  installAdvice: 'RSpec did not start. Install Ruby, and add rspec to the Gemfile or run `gem install rspec`.',
  isolation: 'none',
  canRun: (file) => file.endsWith('.rb') && !/_test\.rb$|(^|\/)test_[^/]*(?<!_spec)\.rb$/.test(file),
  isTestFile,
  isImportedBy: (text) => /^\s*RSpec\./m.test(text),
  detect,
  recognise(words) {
    const [program, ...args] = withoutLaunchers(words)
    return program === 'rspec' ? args : undefined
  },
  surface,
  async command(request) {
    const { context, args, files } = request
    const { folder, env } = await placeReporters(request)
    await prepareRailsDatabase(context)
    const { words, optionsUnlike } = splitOptions(args, takesValue)
    const own =
      files.length > 0 ? [...optionsUnlike(overridden, selects), ...files] : [...optionsUnlike(overridden), ...words]
    // Naming the project's options leaves out the user's own, in `~/.rspec` and `.rspec-local`.
    const start = ['ruby', join(folder, 'tieoff_rspec.rb'), '--options', '.rspec']
    return { argv: [...(await bundleExec(context, /\brspec/)), ...start, ...own], env }
  },
  amend: separateProblems,
})

/** Minitest has specs too, and may keep them in the same folder. */
async function detect(project: ProjectFiles): Promise<boolean> {
  if (project.files.includes('.rspec')) return true
  const isSpec = (file: string) => /^spec\/.*(_spec|_helper)\.rb$/.test(file)
  if (!project.files.some(isSpec)) return false
  if (await someFileMatches(project, isSpec, /\bRSpec\b/)) return true
  return !(await someFileMatches(project, isSpec, /require.*['"](minitest|maxitest|bacon|test[/-]unit)/))
}

async function surface(project: ProjectFiles, { args }: RunnerInvocation): Promise<Surface> {
  const optionFiles = ['.rspec', ...valuesOf(args, '-O', '--options')].map((file) => joinPath(file))
  const written = (await Promise.all(optionFiles.map((file) => project.read(file)))).join(' ')
  const options = [...written.replace(/['"]/g, '').split(/\s+/), ...args]
  const { tests, settings } = rubySurface(project, isTestFile, 'spec')
  // What is required from `lib` is the product.
  const required = valuesOf(options, '-r', '--require').map((name) => joinPath(name.replace(/(\.rb)?$/, '.rb')))
  const helpers = required.filter((file) => !file.startsWith('lib/') && project.files.includes(file))
  return {
    tests: [
      ...tests,
      '**/*_spec.rb',
      ...valuesOf(options, '-P', '--pattern').flatMap((list) => list.split(/,(?![^{]*\})/)),
    ],
    settings: [...settings, ...[...optionFiles, ...helpers].map(escapeGlob), '.rspec-local'],
    mixed: [],
  }
}
