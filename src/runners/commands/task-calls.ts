import { splitAt, valuesOf } from '../common/arguments.js'

/** What a command of Turborepo, Lerna or Nx runs, and in which packages. */
interface TaskCall {
  names: string[]
  args: string[]
  filters: string[]
}

const valued =
  /^(-[Fpt]|--(filter|scope|ignore|exclude|projects?|targets?|concurrency|cache(-dir)?|env-mode|log-\w+|output-(logs|style)|ui|base|head))$/

export function parseTaskCall(program: string, words: string[]): TaskCall | undefined {
  const [own, args] = splitAt(words, /^--$/)
  const operands = own.filter((word, at) => !word.startsWith('-') && !valued.test(own[at - 1] ?? ''))
  const listed = (...names: string[]) =>
    valuesOf(own, ...names).flatMap((value) => (value.includes('{') ? value : value.split(',')))
  const excluded = listed('--ignore', '--exclude').map((filter) => `!${filter}`)
  const filters = [...listed('--filter', '-F', '--scope', '--projects', '-p'), ...excluded]
  if (program !== 'nx') return { names: operands.filter((word) => word !== 'run'), args, filters }

  const [command = '', ...rest] = operands
  if (/^(run-many|affected)$/.test(command)) {
    // `-t` and `-p` each take a list of words.
    const isOfProjects = (word: string) => own.slice(0, own.indexOf(word)).findLast((each) => /^-/.test(each)) === '-p'
    const names = [...listed('-t', '--target', '--targets'), ...rest.filter((word) => !isOfProjects(word))]
    return { names, args, filters: [...filters, ...rest.filter(isOfProjects)] }
  }
  const [name, target] = command === 'run' ? (rest[0]?.split(':') ?? []) : [rest[0], command]
  return name && target ? { names: [target], args, filters: [name] } : undefined
}
