import { splitAt, splitOptions, valuesOf } from '../common/arguments.js'

const takesValue =
  /^(-[pFjZ]|--(package|exclude|features|jobs|profile|target|target-dir|manifest-path|config|color|message-format|test|bin|example|bench))$/
const choosesTargets = /^--(lib|doc|all-targets|(test|bin|example|bench)s?)(=|$)/
const choosesPackages = /^(-p|--(package|exclude|workspace|all)(=|$))/
const choosesOutput = /^(-r$|--(release|profile|target)(=|$))/
const overridden = /^(-q$|--(quiet|no-fail-fast|no-run|message-format|color|target-dir)(=|$))/

/** The arguments of `cargo test`, sorted by what they decide. */
export interface CargoArguments {
  cargo: string[]
  targets: string[]
  /** Names or patterns of packages; none means the whole workspace. */
  packages: string[]
  excluded: string[]
  /** The profile and the platform. */
  output: string[]
  others: string[]
  /** For the test programs: names and `--skip` options, and the rest. */
  filters: string[]
  flags: string[]
}

export function parseCargoArguments(args: string[]): CargoArguments {
  const [own, forTests] = splitAt(args, /^--$/)
  const { words, optionsLike, optionsUnlike } = splitOptions(own, takesValue)
  const inner = splitOptions(forTests, /^--(skip|test-threads|format|color|logfile)$/)
  const output = optionsLike(choosesOutput)
  const names = words.filter((word) => !word.startsWith('+'))
  const flags = inner.optionsLike(/^--(test-threads|include-ignored|ignored)/)
  return {
    cargo: ['cargo', ...words.filter((word) => word.startsWith('+'))],
    targets: optionsLike(choosesTargets),
    // To Cargo, `--workspace` outweighs `--package`.
    packages: own.some((word) => /^--(workspace|all)$/.test(word)) ? [] : valuesOf(own, '-p', '--package'),
    excluded: valuesOf(own, '--exclude'),
    output: output.some((word) => /^(-r|--release|--profile)/.test(word)) ? output : [...output, '--profile=test'],
    others: optionsUnlike(choosesTargets, choosesPackages, choosesOutput, overridden),
    filters: [...names, ...inner.words, ...inner.optionsLike(/^--(skip|exact|ignored)/)],
    flags: flags.map((flag) => flag.replace(/^--ignored/, '--include-ignored')),
  }
}
