/** The values given to any of these options, as `-c x`, `-cx` or `--config=x`. */
export function valuesOf(args: string[], ...names: string[]): string[] {
  return args.flatMap((arg, index) => {
    if (names.includes(arg)) return args.slice(index + 1, index + 2)
    const name = names.find((each) => arg.startsWith(each.length === 2 ? each : `${each}=`))
    return name ? [arg.slice(name.length).replace(/^=/, '')] : []
  })
}
