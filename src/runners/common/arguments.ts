/** The values given to any of these options, as `-c x`, `-cx` or `--config=x`. */
export function valuesOf(args: string[], ...names: string[]): string[] {
  return args.flatMap((arg, index) => {
    if (names.includes(arg)) return args.slice(index + 1, index + 2)
    const name = names.find((each) => arg.startsWith(each.length === 2 ? each : `${each}=`))
    return name ? [arg.slice(name.length).replace(/^=/, '')] : []
  })
}

/** Splits arguments into options, each with its value, and the other words. Every pattern matches an option's name. */
export function splitOptions(args: string[], takesValue: RegExp) {
  const options: string[][] = []
  const words: string[] = []
  for (const rest = [...args]; rest.length > 0; ) {
    const [first = ''] = rest
    if (first.startsWith('-')) options.push(rest.splice(0, takesValue.test(first) ? 2 : 1))
    else words.push(...rest.splice(0, 1))
  }
  const matches = ([name = '']: string[], patterns: RegExp[]) => patterns.some((pattern) => pattern.test(name))
  return {
    words,
    optionsLike: (pattern: RegExp) => options.filter((option) => matches(option, [pattern])).flat(),
    optionsUnlike: (...patterns: RegExp[]) => options.filter((option) => !matches(option, patterns)).flat(),
  }
}

/** The arguments before a separator such as `--`, and those after it. */
export function splitAt(args: string[], separator: RegExp): [string[], string[]] {
  const index = args.findIndex((arg) => separator.test(arg))
  return index < 0 ? [args, []] : [args.slice(0, index), args.slice(index + 1)]
}
